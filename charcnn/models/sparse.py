"""Products that skip zeros, by adding up only the rows of weights that an input calls for.

One-hot frames are nearly all zeros, and after a ReLU most values are too. NumPy finds and sorts
the others, because it does that several times as fast as PyTorch.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.weights import kept

# A multiplication costs about this many times as much here as in a dense product.
SERVING, LEARNING = 5, 9
READING = 30  # a dense product also spends this many rows' time on reading its weights
_INTEGERS = {2: torch.int16, 4: torch.int32, 8: torch.int64}  # by size in bytes

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", UserWarning)


def pays(x: Tensor, slower: int) -> bool:
    """Whether `x` has so many zeros that skipping them is quicker."""
    if not (x.is_cpu and x.numel()):
        return False
    cost = slower * torch.get_num_threads() ** 0.5  # dense products gain more from threads
    return bool(cost * np.count_nonzero(_bits(x)) < x.numel() + READING * x.shape[-1])


@dataclass
class Sparse:
    """What is not zero in a matrix, line by line."""

    columns: np.ndarray
    lines: np.ndarray
    values: Tensor | None  # None if all are 1
    height: int

    @classmethod
    def of(cls, x: Tensor) -> Self:
        bits, width = _bits(x), x.shape[-1]
        (at,) = (bits != 0).nonzero()
        lines, values = at // width, torch.from_numpy(bits[at]).view(x.dtype)
        return cls(at - lines * width, lines, values, len(bits) // width)

    def transposed(self, width: int) -> "Sparse":
        order = self.columns.astype(np.min_scalar_type(width)).argsort(kind="stable")
        values = None if self.values is None else self.values.gather(0, torch.from_numpy(order))
        return Sparse(self.lines[order], self.columns[order], values, width)

    @cached_property
    def _starts(self) -> Tensor:
        return torch.from_numpy(self.lines.searchsorted(np.arange(self.height + 1)))

    def __matmul__(self, table: Tensor) -> Tensor:
        rows, starts = torch.from_numpy(self.columns), self._starts[:-1]
        return F.embedding_bag(rows, table, starts, mode="sum", per_sample_weights=self.values)

    def sample(self, a: Tensor, b: Tensor) -> Tensor:
        """`a @ b` at this matrix's places, and zeros elsewhere."""
        columns, shape = torch.from_numpy(self.columns), (self.height, b.shape[1])
        values = a.new_zeros(len(columns))
        places = torch.sparse_csr_tensor(
            self._starts, columns, values, shape, check_invariants=False
        )
        found = torch.sparse.sampled_addmm(places, a, b).values()
        return a.new_zeros(shape).index_put_((torch.from_numpy(self.lines), columns), found)


def product(x: Tensor, table: Tensor) -> Tensor:
    """`x @ table` as a matrix, for a ReLU's output and a frozen table."""
    return _Product.apply(x, table) if x.requires_grad else Sparse.of(x) @ table


class _Product(torch.autograd.Function):
    """The zeros of `x` get no gradient, since the ReLU that made them would pass none on."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, table: Tensor) -> Tensor:
        ctx.x, ctx.shape, ctx.table = Sparse.of(x), x.shape, table
        return ctx.x @ table

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, None]:
        return ctx.x.sample(slopes, ctx.table.T).view(ctx.shape), None


def times(x: Tensor, table: Tensor) -> Tensor:
    """`x @ table`, for a ReLU's output of shape (batch, inputs)."""
    return product(x, table) if serves(x, table) else x @ table


def linear(x: Tensor, layer: nn.Linear) -> Tensor:
    """`layer(x)`, likewise."""
    if not serves(x, layer.weight):
        return layer(x)
    return product(x, kept(layer.weight, "table", layer.weight.T.contiguous)) + layer.bias


class AddRows(torch.autograd.Function):
    """For each line of `rows`, the sum of those rows of a small table.

    This is `embedding_bag`, with a quicker backward pass.
    """

    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Tensor) -> Tensor:
        ctx.rows, ctx.size = rows.numpy(), len(table)
        return F.embedding_bag(rows, table.detach(), mode="sum")

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, None]:
        lines = np.arange(len(ctx.rows)).repeat(ctx.rows.shape[1])
        ones = Sparse(ctx.rows.ravel(), lines, None, len(ctx.rows))
        return ones.transposed(ctx.size) @ slopes.contiguous(), None


def serves(x: Tensor, weight: Tensor) -> bool:
    """Whether `product` suits this input and this weight."""
    return not weight.requires_grad and x.dtype == weight.dtype and pays(x, SERVING)


def _bits(x: Tensor) -> np.ndarray:
    """The values' bits as integers: NumPy has no bfloat16, and a zero's bits are those of 0."""
    return x.view(_INTEGERS[x.itemsize]).numpy().ravel()
