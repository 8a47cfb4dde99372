"""A convolution that skips the zeros which a ReLU has left in its input."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.models import sparse
from charcnn.models.conv import Conv, as_frames, as_image
from charcnn.models.weights import kept

CACHED = 2**20  # about how many values stay in a CPU's cache


def after_relu(conv: Conv, x: Tensor) -> Tensor:
    """`conv(x)` without the bias, for a convolution with no dilation."""
    weight = conv.weight
    if sparse.serves(x, weight):
        return _skipping_zeros(x, kept(weight, "table", lambda: _table(weight)))
    if weight.requires_grad and sparse.pays(x, sparse.LEARNING):
        return _SparseLearning.apply(x, weight.to(x.dtype))
    return conv(x, bias=False)


def _table(weight: Tensor) -> Tensor:
    return weight.permute(2, 1, 0).contiguous()  # (inputs, width, outputs)


def _skipping_zeros(x: Tensor, table: Tensor) -> Tensor:
    (texts, frames, _), (_, width, outputs) = x.shape, table.shape
    if texts > (most := max(CACHED // (frames * width * outputs), 1)):
        return torch.cat([_skipping_zeros(some, table) for some in x.split(most)])
    terms = sparse.product(x, table.flatten(1)).view(texts, frames, width, outputs)
    return _AddTaps.apply(terms) if terms.requires_grad else _taps(terms).sum(dim=2)


def _taps(terms: Tensor) -> Tensor:
    """Of what each frame would add under each tap, output i takes tap t from frame i + t."""
    return terms.unfold(1, terms.shape[2], 1).diagonal(dim1=2, dim2=4).mT


class _AddTaps(torch.autograd.Function):
    """Autograd cannot tell that no term is used twice, and would take a slower way back."""

    @staticmethod
    def forward(ctx: Any, terms: Tensor) -> Tensor:
        ctx.shape = terms.shape
        return _taps(terms).sum(dim=2)

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> Tensor:
        found = slopes.new_zeros(ctx.shape)
        _taps(found).copy_(slopes.unsqueeze(2))
        return found


class _SparseLearning(torch.autograd.Function):
    """The weights' gradient is a product with the input too, so it can skip the same zeros."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _skipping_zeros(x.detach(), _table(weight.detach()))

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, Tensor]:
        x, weight = (saved.detach() for saved in ctx.saved_tensors)
        by_input, reach = sparse.Sparse.of(x).transposed(x.shape[2]), weight.shape[1] - 1
        # In one run of frames, with zeros between the texts, frame i meets slope i - t under tap t.
        run = F.pad(slopes, (0, 0, reach, 0, 0, 1)).flatten(0, 1)
        taps = torch.stack([by_input @ run[reach - tap :] for tap in range(reach + 1)])
        of_x = as_frames(F.conv_transpose2d(as_image(slopes), as_image(weight)))
        return of_x, taps.permute(2, 0, 1)
