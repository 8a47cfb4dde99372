"""The optimisers that recipes can name."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from charcnn.models.conv import Conv
from charcnn.models.network import Network
from charcnn.training.recipes import Recipe


def optimisers_for(network: Network, recipe: Recipe, dtype: torch.dtype) -> list[Optimizer]:
    """Optimisers that between them cover every weight once."""
    learning_rate, weight_decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimiser == "sgd":
        return [SGD(network.parameters(), learning_rate, momentum=0.9, weight_decay=weight_decay)]
    matrices = muon_parameters(network) if recipe.optimiser == "muon" else []
    tables = network.sparse_parameters()
    taken = {*matrices, *(table for table, _ in tables)}
    rest = [weight for weight in network.parameters() if weight not in taken]
    optimisers: list[Optimizer] = [
        AdamW(rest, learning_rate, recipe.betas, weight_decay=weight_decay, fused=True)
    ]
    if matrices:
        optimisers.append(Muon(matrices, recipe.muon_learning_rate, weight_decay, dtype))
    if tables:
        optimisers.append(RowAdagrad([{"params": [table], "lr": lr} for table, lr in tables], {}))
    return optimisers


def muon_parameters(network: Network) -> list[Tensor]:
    """The kernels of convolutions, and the matrices of recurrent layers."""
    layers = (m for m in network.modules() if isinstance(m, Conv | nn.Conv1d | nn.RNNBase))
    return [weight for layer in layers for weight in layer.parameters() if weight.dim() > 1]


class RowAdagrad(Optimizer):
    """Adagrad for a huge table of which a batch touches few rows, with one step size a row.

    PyTorch's own sorts each gradient first and keeps a second table of the same size.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            (table,) = group["params"]
            state = self.state[table]
            if not state:
                state["squares"] = table.new_full((len(table),), 1e-9)
            if table.grad is None:
                continue
            # PyTorch's documented way to read a gradient without coalescing it. A row may recur.
            rows, grads = table.grad._indices()[0], table.grad._values()
            squares = torch.linalg.vector_norm(grads, dim=1).square_() / table.shape[1]
            sizes = state["squares"].index_add_(0, rows, squares).index_select(0, rows).rsqrt_()
            steps = grads.mul_(sizes.mul_(-group["lr"]).unsqueeze(1))
            table.index_add_(0, rows, steps)


class Muon(Optimizer):
    """Nesterov momentum whose step is made orthogonal, so that all directions learn at one pace.

    The method is Jordan et al.'s (2024). PyTorch's own takes no convolutions and always works in
    bfloat16, which most laptops must emulate slowly.
    """

    def __init__(
        self, weights: list[Tensor], learning_rate: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        # A step is measured against the length that the matrix's rows start with.
        groups = [{"params": [w], "size": w.flatten(1).norm(dim=1).mean().item()} for w in weights]
        super().__init__(groups, {"lr": learning_rate, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            (weight,) = group["params"]
            if weight.grad is None:
                continue
            state = self.state[weight]
            if not state:
                state["momentum"] = torch.zeros_like(weight)
            nesterov = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 0.1), 0.9)
            update = orthogonalise(nesterov.flatten(1).to(self.dtype)).reshape(weight.shape)
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update, alpha=group["lr"] * group["size"])


def orthogonalise(x: Tensor) -> Tensor:
    """Push a matrix's singular values towards 1 with five Newton-Schulz steps."""
    if x.shape[0] > x.shape[1]:
        return orthogonalise(x.T).T
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
