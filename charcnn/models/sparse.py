"""Products that skip zeros, by adding up only the rows of weights that an input calls for.

One-hot frames are nearly all zeros, and after a ReLU most values are too.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.weights import kept

SLOWER = 5  # a multiplication costs about this many times as much here as in a dense product
READING = 30  # and a dense product spends this many rows' time on reading its weights


def pays(x: Tensor, weight: Tensor) -> bool:
    """Whether `product` would beat the dense one. It is for serving on a CPU."""
    if weight.requires_grad or not (x.is_cpu and x.dtype == torch.float32 and x.numel()):
        return False
    return SLOWER * int(np.count_nonzero(_used(x))) < x.numel() + READING * x.shape[-1]


def product(x: Tensor, table: Tensor) -> Tensor:
    """`x @ table` for a ReLU's output. Its zeros get no gradient, as the ReLU would pass none."""
    inputs, at = x.shape[-1], np.flatnonzero(_used(x))
    rows = torch.from_numpy(at % inputs)
    starts = torch.from_numpy(at.searchsorted(np.arange(0, x.numel(), inputs)))
    values = x.flatten().gather(0, torch.from_numpy(at))
    sums = F.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=values)
    return sums.view(*x.shape[:-1], -1)


def linear(x: Tensor, layer: nn.Linear) -> Tensor:
    """`layer(x)` for a ReLU's output."""
    if not pays(x, layer.weight):
        return layer(x)
    return product(x, kept(layer.weight, "table", layer.weight.T.contiguous)) + layer.bias


def _used(x: Tensor) -> np.ndarray:
    return x.detach().numpy() != 0  # NumPy finds these several times as fast as PyTorch


class AddRows(torch.autograd.Function):
    """For each line of `rows`, the sum of those rows of a small table.

    This is `embedding_bag`, whose own backward pass takes ten times as long.
    """

    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor) -> Tensor:
        ctx.rows, ctx.size = rows, len(table)
        return F.embedding_bag(rows, table.detach(), mode="sum")

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, None]:
        # A row's gradient is again a sum of rows: the slopes of the lines that used it.
        rows = ctx.rows.flatten().numpy().astype(np.min_scalar_type(ctx.size))  # sorts quickest
        order = rows.argsort(kind="stable")
        starts = torch.from_numpy(rows[order].searchsorted(np.arange(ctx.size)))
        lines = torch.from_numpy(order // ctx.rows.shape[1])
        return F.embedding_bag(lines, slopes.contiguous(), starts, mode="sum"), None
