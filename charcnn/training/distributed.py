"""Training under torchrun. Each process takes a share of each batch, so recipes are unchanged."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from charcnn.errors import UserError

LOOPBACK = {"linux": "lo", "darwin": "lo0"}


@contextmanager
def joined() -> Iterator[None]:
    """Join the other processes, if torchrun started any and they are not joined yet."""
    count = os.environ.get("WORLD_SIZE", "1")
    if count == "1" or "LOCAL_RANK" not in os.environ or size() > 1:
        yield
        return
    if os.environ.get("LOCAL_WORLD_SIZE") == count and sys.platform in LOOPBACK:
        os.environ.setdefault("GLOO_SOCKET_IFNAME", LOOPBACK[sys.platform])
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    nccl = torch.cuda.is_available() and dist.is_nccl_available()
    dist.init_process_group("cpu:gloo,cuda:nccl" if nccl else "gloo")
    try:
        yield
    finally:
        dist.destroy_process_group()


def size() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    """Process 0 leads: it alone reports, writes checkpoints and stores the model."""
    return dist.get_rank() if size() > 1 else 0


def from_leader(value: Any = None) -> Any:
    """The leader's value, in every process."""
    box = [value]
    if size() > 1:
        try:
            dist.broadcast_object_list(box, device=torch.device("cpu"))
        except RuntimeError as error:
            raise UserError("Another process of this run has ended; see its message.") from error
    return box[0]


def share_of(rows: np.ndarray) -> tuple[np.ndarray, float]:
    """This process's rows of a batch, and the weight that makes the mean of all shares right."""
    mine = rows[rank() :: size()]
    # With too few rows to go round, a process still has to take part in the step.
    return (mine if len(mine) else rows[:1]), len(mine) * size() / len(rows)


def wrap(network: nn.Module, ids: Tensor) -> nn.Module:
    """The network, wrapped so that its dense gradients are averaged over the processes."""
    if size() == 1:
        return network
    network.train()(ids).sum().backward()
    sparse = [w for w in network.parameters() if w.grad is not None and w.grad.is_sparse]
    network.zero_grad()
    for weight in sparse:  # NCCL cannot add sparse tensors, so `average` sees to these
        weight.requires_grad_(False)
    # The ConvNets leave some weights unused for the first part of their training.
    wrapped = DistributedDataParallel(network, find_unused_parameters=True)
    for weight in sparse:
        weight.requires_grad_(True)
    return wrapped


def average(network: nn.Module, loss: Tensor) -> float:
    """Average the sparse gradients over the processes, and return the mean of their losses."""
    if size() == 1:
        return loss.item()
    for weight in network.parameters():
        if weight.grad is not None and weight.grad.is_sparse:
            total = reduce(torch.add, _from_all(weight.grad))
            weight.grad = (total / size()).to(weight.device)
    return torch.stack(_from_all(loss.detach())).mean().item()


def _from_all(tensor: Tensor) -> list[Any]:
    gathered: list[Any] = [None] * size()
    dist.all_gather_object(gathered, tensor.cpu())
    return gathered
