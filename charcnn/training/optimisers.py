"""The optimisers that recipes can name."""

from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from charcnn.models.network import Network
from charcnn.training.recipes import Recipe


def optimisers_for(network: Network, recipe: Recipe, dtype: torch.dtype) -> list[Optimizer]:
    """Optimisers that between them cover every weight once."""
    if recipe.optimiser == "sgd":
        return [
            torch.optim.SGD(
                network.parameters(), recipe.learning_rate, 0.9, weight_decay=recipe.weight_decay
            )
        ]
    matrices = network.muon_parameters() if recipe.optimiser == "muon" else []
    taken = [*matrices, *(table for table, _ in network.sparse_parameters())]
    rest = [p for p in network.parameters() if not any(p is weight for weight in taken)]
    found: list[Optimizer] = [
        torch.optim.AdamW(
            rest, recipe.learning_rate, recipe.betas, weight_decay=recipe.weight_decay, fused=True
        )
    ]
    if matrices:
        found.append(Muon(matrices, recipe.muon_learning_rate, recipe.weight_decay, dtype))
    if tables := network.sparse_parameters():
        found.append(RowAdagrad([{"params": [table], "lr": rate} for table, rate in tables], {}))
    return found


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
            rows, slopes = table.grad._indices()[0], table.grad._values()  # a row may recur
            squares = torch.linalg.vector_norm(slopes, dim=1).square_() / table.shape[1]
            sizes = state["squares"].index_add_(0, rows, squares).index_select(0, rows).rsqrt_()
            steps = slopes.mul_(sizes.mul_(-group["lr"]).unsqueeze(1))
            table.index_add_(0, rows, steps)


class Muon(Optimizer):
    """Momentum whose step is made orthogonal, so that every direction learns at the same pace.

    The method is Jordan et al.'s (2024). PyTorch's own takes no convolutions and always works in
    bfloat16, which most laptops must emulate slowly.
    """

    def __init__(
        self, weights: list[Tensor], rate: float, decay: float, dtype: torch.dtype
    ) -> None:
        # A step is measured against the length that the matrix's rows start with.
        groups = [{"params": [w], "size": w.flatten(1).norm(dim=1).mean().item()} for w in weights]
        super().__init__(groups, {"lr": rate, "decay": decay})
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
            ahead = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 0.1), 0.9)
            update = orthogonalise(ahead.flatten(1).to(self.dtype)).reshape(weight.shape)
            weight.mul_(1 - group["lr"] * group["decay"])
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
