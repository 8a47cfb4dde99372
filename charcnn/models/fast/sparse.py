"""Sparse products, which add up only the rows of weights that an input calls for.

One-hot frames are nearly all zeros, and after a ReLU most values are too. Weights have the shapes
of nn.Conv1d's and nn.Linear's, and are read where they lie: no copy is kept that could go stale.
NumPy finds and sorts the nonzeros, because it does that several times as fast as PyTorch.
"""

import warnings
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.models.conv import as_frames, as_image

SLOWER = 5  # a multiplication costs about this many times as much here as in a dense product
READING = 30  # a dense product also spends this many rows' time on reading its weights
CACHED = 2**20  # about how many values stay in a CPU's cache

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta", UserWarning)


def by_input(weight: Tensor) -> Tensor:
    """The same tensor, laid out in memory so that each input's weights make one row."""
    return weight.movedim(0, -1).contiguous().movedim(-1, 0)


def linear(x: Tensor, weight: Tensor) -> Tensor:
    """`F.linear(x, weight)`, for a ReLU's output."""
    if pays(x, weight):
        return _product(x, weight.T)
    return (weight @ x.T).T  # F.linear would give a slice of weights a transposed gradient


def conv(x: Tensor, weight: Tensor) -> Tensor:
    """`F.conv1d` over (batch, frames, channels), for a ReLU's output."""
    if not pays(x, weight):
        return dense_conv(x, weight)
    (texts, frames, _), (outputs, _, width) = x.shape, weight.shape
    table = weight.movedim(0, -1).flatten(1)  # (inputs, width * outputs)

    def convolve(x: Tensor) -> Tensor:
        terms = _product(x, table).view(-1, frames, width, outputs)
        return _SumTaps.apply(terms) if terms.requires_grad else _taps(terms).sum(dim=2)

    at_once = max(CACHED // (frames * width * outputs), 1)
    return convolve(x) if texts <= at_once else torch.cat(list(map(convolve, x.split(at_once))))


def dense_conv(x: Tensor, weight: Tensor) -> Tensor:
    """`F.conv1d` over (batch, frames, channels)."""
    if not _is_by_input(weight):
        return as_frames(F.conv2d(as_image(x), weight.unsqueeze(2)))
    # This layout is a transposed convolution's own, and that slides its kernels in reverse.
    table, margin = as_image(weight.movedim(0, -1)), (0, weight.shape[2] - 1)
    return as_frames(F.conv_transpose2d(as_image(x.flip(1)), table, padding=margin)).flip(1)


def one_hot_conv(columns: Tensor, weight: Tensor) -> Tensor:
    """`F.conv1d` over one-hot frames, as a table lookup. A negative column is a frame of zeros."""
    outputs, _, width = weight.shape
    table = weight.movedim(0, -1).contiguous().flatten(0, 1)  # a row for each column and tap
    if torch.is_autocast_enabled("cpu"):
        table = table.to(torch.get_autocast_dtype("cpu"))
    windows = columns.unfold(1, width, 1).numpy()
    rows = (windows * width + np.arange(width)).ravel()
    (places,) = (rows >= 0).nonzero()
    lookups = rows[places], places // width, len(rows) // width
    sums = _SumRows.apply(table, *lookups) if table.requires_grad else _sum_rows(table, *lookups)
    return sums.view(len(columns), -1, outputs)


def weighted_rows(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """`F.embedding_bag`, with a sparse gradient that has no rows for the weights that are zero."""
    if not torch.is_grad_enabled():
        return F.embedding_bag(rows, table.detach(), mode="sum", per_sample_weights=weights)
    used = weights != 0
    sizes, places = used.sum(dim=1), used.flatten().nonzero().flatten()
    rows, starts, weights = take(rows, places), sizes.cumsum(0) - sizes, take(weights, places)
    return F.embedding_bag(rows, table, starts, mode="sum", sparse=True, per_sample_weights=weights)


def take(values: Tensor, places: Tensor) -> Tensor:
    """`values.take(places)`, by a faster kernel."""
    return values.flatten().index_select(0, places.flatten()).view(places.shape)


def pays(x: Tensor, weight: Tensor) -> bool:
    """Whether the weight is ready to serve, and `x` has so many zeros that skipping is quicker."""
    if weight.requires_grad or not (x.is_cpu and x.dtype == weight.dtype == torch.float32):
        return False
    cost = SLOWER * torch.get_num_threads() ** 0.5  # dense products gain more from threads
    nonzeros = np.count_nonzero(x.detach().numpy().view(np.int32))  # integers count sooner
    return _is_by_input(weight) and bool(cost * nonzeros < x.numel() + READING * x.shape[-1])


def _is_by_input(weight: Tensor) -> bool:
    return weight.stride(0) == 1


def _product(x: Tensor, table: Tensor) -> Tensor:
    """`x @ table`, with all but the last dimension of `x` made one."""
    return _Product.apply(x, table) if x.requires_grad else _add_up(table, *_compress(x))


def _compress(x: Tensor) -> tuple[Tensor, ...]:
    """Compressed sparse rows: where each row starts, and the nonzeros' columns and values."""
    values, width = x.detach().numpy().ravel(), x.shape[-1]
    (places,) = (values != 0).nonzero()
    starts = places.searchsorted(np.arange(0, len(values) + 1, width))
    return tuple(map(torch.from_numpy, (starts, places - places // width * width, values[places])))


def _add_up(table: Tensor, starts: Tensor, columns: Tensor, values: Tensor) -> Tensor:
    return F.embedding_bag(
        columns, table, starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


class _Product(torch.autograd.Function):
    """The zeros of `x` get no gradient, since the ReLU that made them would pass none on."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, table: Tensor) -> Tensor:
        ctx.nonzeros, ctx.shape, ctx.table = _compress(x), x.shape, table
        return _add_up(table, *ctx.nonzeros)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, None]:
        starts, columns, values = ctx.nonzeros
        grad = grad_output.new_zeros(len(grad_output), len(ctx.table))
        places = torch.sparse_csr_tensor(
            starts, columns, torch.zeros_like(values), grad.shape, check_invariants=False
        )
        sampled = torch.sparse.sampled_addmm(places, grad_output, ctx.table.T).values()
        rows = torch.from_numpy(np.arange(len(grad)).repeat(np.diff(starts.numpy())))
        return grad.index_put_((rows, columns), sampled).view(ctx.shape), None


def _taps(terms: Tensor) -> Tensor:
    """Of what each frame would add under each tap, output i takes tap t from frame i + t."""
    return terms.unfold(1, terms.shape[2], 1).diagonal(dim1=2, dim2=4).mT


class _SumTaps(torch.autograd.Function):
    """Autograd cannot tell that no term is used twice, and would take a slower way back."""

    @staticmethod
    def forward(ctx: Any, terms: Tensor) -> Tensor:
        ctx.shape = terms.shape
        return _taps(terms).sum(dim=2)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> Tensor:
        grad = grad_output.new_zeros(ctx.shape)
        _taps(grad).copy_(grad_output.unsqueeze(2))
        return grad


def _sum_rows(table: Tensor, rows: np.ndarray, bags: np.ndarray, num_bags: int) -> Tensor:
    """Add each of these rows of the table into its bag. The bags come in order."""
    starts = bags.searchsorted(np.arange(num_bags))
    return F.embedding_bag(torch.from_numpy(rows), table, torch.from_numpy(starts), mode="sum")


class _SumRows(torch.autograd.Function):
    """The gradient of `_sum_rows` is `_sum_rows`, with the rows and the bags changing places."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, rows: Any, bags: Any, num_bags: int) -> Tensor:
        ctx.rows, ctx.bags, ctx.size = rows, bags, len(table)
        return _sum_rows(table.detach(), rows, bags, num_bags)

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, None, None, None]:
        order = ctx.rows.astype(np.min_scalar_type(ctx.size)).argsort(kind="stable")  # radix sort
        grad = _sum_rows(grad_output.contiguous(), ctx.bags[order], ctx.rows[order], ctx.size)
        return grad, None, None, None
