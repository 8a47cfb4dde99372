"""Convolution and pooling over (batch, frames, channels), the layout that CPUs are fastest in."""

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
        if self.dilation > 1 or not sparse.pays(x, self.weight):
            return self(x, bias=False)
        texts = max(CACHED // (x.shape[1] * self.width * len(self.weight)), 1)
        if len(x) > texts:
            return torch.cat([self.after_relu(some) for some in x.split(texts)])
        table = kept(self.weight, "table", self.weight.permute(2, 1, 0).contiguous)
        # What each frame would add under each tap. Output i takes tap t from frame i + t.
        terms = sparse.product(x, table.flatten(1))  # (batch, frames, width * outputs)
        (text, frame, _), outputs = terms.stride(), len(self.weight)
        shape = (len(x), x.shape[1] - self.width + 1, self.width, outputs)
        return terms.as_strided(shape, (text, frame, frame + outputs, 1)).sum(dim=2)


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
