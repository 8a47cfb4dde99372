"""Convolution and pooling over (batch, frames, channels), the layout that CPUs are fastest in."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models import sparse
from charcnn.models.weights import kept, noise

CACHED = 2**20  # about how many values stay in a CPU's cache


class Conv(nn.Module):
    """A temporal convolution without padding. Frame i of its output starts at input frame i."""

    def __init__(self, inputs: int, outputs: int, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.width, self.dilation = width, dilation
        self.weight = noise(outputs, width, inputs, scale=(width * inputs) ** -0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor, bias: bool = True) -> Tensor:
        weight, shift = _image(self.weight), self.bias if bias else None
        return _frames(F.conv2d(_image(x), weight, shift, dilation=(1, self.dilation)))

    def after_relu(self, x: Tensor) -> Tensor:
        """The same without the bias, and quicker if a ReLU has left mostly zeros in `x`."""
        weight, learning = self.weight, self.weight.requires_grad
        if self.dilation > 1 or not sparse.pays(x, sparse.LEARNING if learning else sparse.SERVING):
            return self(x, bias=False)
        if learning:
            return _SparseLearning.apply(x, weight.to(x.dtype))
        table = kept(weight, "table", lambda: _table(weight)).to(x.dtype)
        return _skipping_zeros(x, table)


def _table(weight: Tensor) -> Tensor:
    return weight.permute(2, 1, 0).contiguous()  # (inputs, width, outputs)


def _skipping_zeros(x: Tensor, table: Tensor) -> Tensor:
    (texts, frames, _), (_, width, outputs) = x.shape, table.shape
    if texts > (most := max(CACHED // (frames * width * outputs), 1)):
        return torch.cat([_skipping_zeros(some, table) for some in x.split(most)])
    # What each frame would add under each tap. Output i takes tap t from frame i + t.
    terms, frame = sparse.Sparse.of(x) @ table.flatten(1), width * outputs
    shape = (texts, frames - width + 1, width, outputs)
    return terms.as_strided(shape, (frames * frame, frame, frame + outputs, 1)).sum(dim=2)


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
        of_x = _frames(F.conv_transpose2d(_image(slopes), _image(weight)))
        return of_x, taps.permute(2, 0, 1)


def max_pool(x: Tensor, size: int) -> Tensor:
    """The largest value in each run of `size` frames; the last run may be shorter."""
    if size == x.shape[1] and not x.requires_grad:  # nothing needs to know where it was
        return x.amax(dim=1, keepdim=True)
    return x if size == 1 else _frames(F.max_pool2d(_image(x), (1, size), ceil_mode=True))


def _image(x: Tensor) -> Tensor:
    # Without a copy, this is a channels-last image of height 1, which has PyTorch's best kernels.
    return x.unsqueeze(1).permute(0, 3, 1, 2)


def _frames(image: Tensor) -> Tensor:
    return image.permute(0, 2, 3, 1).squeeze(1)
