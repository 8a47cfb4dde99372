"""Making, counting and sharing weights."""

import copy
from typing import TypeVar

import torch
from torch import nn

Module = TypeVar("Module", bound=nn.Module)


def noise(*shape: int, scale: float = 1.0) -> nn.Parameter:
    """Gaussian weights."""
    weight = torch.empty(shape)
    # Stored models are built on the meta device, where any arithmetic imports torch's compiler.
    return nn.Parameter(weight if weight.is_meta else weight.normal_(std=scale))


def count(*modules: nn.Module) -> int:
    return sum(weight.numel() for module in modules for weight in module.parameters())


def shallow_copy(module: Module) -> Module:
    """A copy that shares the weights. Hook or rewire it, and other threads notice nothing."""
    shared = {id(tensor): tensor for tensor in (*module.parameters(), *module.buffers())}
    return copy.deepcopy(module, memo=shared)
