"""The Small and Large ConvNets of "Text Understanding from Scratch", Tables 1 and 2.

The paper pads every text to 1014 frames. Text comes first, so past its end each layer puts out
the same frame again and again. We compute that frame once: every tensor here holds the frames
that touch text and then one more, which stands for all the rest. The logits are exactly those
of the padded network in plain.py.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.errors import UserError
from charcnn.models import sparse
from charcnn.models.conv import Conv, max_pool
from charcnn.models.join import JoinFrames
from charcnn.models.network import Network
from charcnn.models.parts import Layer, count, sliding
from charcnn.models.patches import Patches
from charcnn.models.sparse_conv import after_relu
from charcnn.models.weights import kept
from charcnn.text.encoders import FIRST, PAD, Encoder

STACK = ((7, 3), (7, 3), (3, 1), (3, 1), (3, 1), (3, 3))  # (kernel, pool) of layers 1 to 6
MIN_LENGTH = 123  # the input length that leaves one frame after layer 6
STRIDE = math.prod(pool for _, pool in STACK)  # characters from one such frame to the next


class ConvNet(Network):
    @dataclass(frozen=True)
    class Options:
        filters: int = 256
        hidden: int = 1024
        dropout: float = 0.5

    def __init__(self, options: Options, encoder: Encoder, classes: int) -> None:
        super().__init__()
        if encoder.length < MIN_LENGTH:
            raise UserError(f"This ConvNet needs an input length of at least {MIN_LENGTH}.")
        filters, hidden = options.filters, options.hidden
        self.symbols = encoder.size - FIRST
        self.frames = [encoder.length]  # of the padded network: its input, then each layer's output
        self.convs: Any = nn.ModuleList()
        for i, (kernel, pool) in enumerate(STACK):
            self.convs.append(Conv(filters if i else self.symbols, filters, kernel))
            self.frames.append((self.frames[-1] - kernel + 1) // pool)
        self.join = JoinFrames(self.frames[-1], filters, hidden)
        self.hidden = nn.Linear(hidden, hidden)
        self.output = nn.Linear(hidden, classes)
        self.dropout = nn.Dropout(options.dropout)

    def embed(self, ids: Tensor) -> Tensor:
        one_hot = torch.zeros(*ids.shape, self.symbols, device=ids.device)
        column = (ids - FIRST).clamp(min=0).unsqueeze(2)
        return one_hot.scatter_(2, column, (ids >= FIRST).unsqueeze(2).float())

    def stem(self, x: Tensor) -> Tensor:
        return self._convolve(0, F.pad(x, (0, 0, 0, 1)))  # one blank frame stands for the padding

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        for i in range(len(STACK)):
            x = self._activate(i, self._convolve(i, x) if i else x)  # (batch, frames, filters)
        return self._decide(self.join(x))

    def forward(self, ids: Tensor) -> Tensor:
        if not ids.is_cpu:
            return super().forward(ids)  # a GPU multiplies by all the zeros as quickly
        # On one-hot frames, layer 1 only adds up one row of weights for each character it sees.
        (kernel, pool), weight = STACK[0], self.convs[0].weight
        table = kept(weight, "ids", lambda: F.pad(weight, (FIRST, 0)).flatten(1).T.contiguous())
        if torch.is_autocast_enabled("cpu"):
            table = table.to(torch.get_autocast_dtype("cpu"))
        windows = self._extend(0, F.pad(ids, (0, 1))[:, :, None])[:, :, 0].unfold(1, kernel, 1)
        rows = windows + torch.arange(kernel) * (FIRST + self.symbols)
        sums = sparse.AddRows.apply(table, rows.flatten(0, 1)).unflatten(0, (len(ids), -1))
        return self.head(max_pool(sums, pool), ids != PAD)

    def patched(self, x: Patches) -> Tensor:
        # With this much padding, the last frame of layer 6 sees no text.
        length = min(math.ceil(len(x.base) / STRIDE) * STRIDE + MIN_LENGTH, self.frames[0])
        x = replace(x, base=F.pad(x.base, (0, 0, 0, length - len(x.base))))
        for i, (kernel, pool) in enumerate(STACK):
            x = x.through(partial(self._layer, i), kernel + pool - 1, pool)
        changes = self.join(x.whole() - x.base) - self.join.bias  # nearly all zeros, so quick
        return self._decide(self.join(x.base[None]) + changes)

    def describe_layers(self, ids: Tensor) -> list[Layer]:
        x, field, stride = self.embed(ids), 1, 1
        found = [sliding("One-hot input", x, 0, field, stride, self.frames[0])]
        x = F.pad(x, (0, 0, 0, 1))
        for i, (conv, (kernel, pool)) in enumerate(zip(self.convs, STACK, strict=True)):
            x = self._activate(i, self._convolve(i, x))
            field, stride = field + (kernel + pool - 2) * stride, stride * pool
            name = f"Convolution {i + 1}" + (", pooled" if pool > 1 else "")
            touched = x[:, : math.ceil(ids.shape[1] / stride)]
            found.append(sliding(name, touched, count(conv), field, stride, self.frames[i + 1]))
        for i, dense in enumerate([self.join, self.hidden], 7):
            x = dense(x).relu()
            found.append(Layer(f"Fully connected {i}", x[0], count(dense)))
        return [*found, Layer("Output", self.output(x)[0], count(self.output))]

    @torch.no_grad()
    def quick_start(self) -> None:
        first, _, *later = self.muon_parameters()
        first *= 0.7 * self.symbols**0.5  # only one input in each frame is on
        self.convs[0].bias.fill_(-1.5)  # so that kernels start out choosy
        for weight in later:  # these begin by passing their input on, as in a shallow network
            weight *= 0.3
            weight[:, 0] += torch.eye(len(weight))
        self.join.share()

    def on_step(self, done: float) -> None:
        self.join.own = self.join.shared is None or done >= 0.75

    def settle(self) -> None:
        self.join.fold()

    def _layer(self, layer: int, x: Tensor) -> Tensor:
        return self._activate(layer, self._slide(layer, x))

    def _convolve(self, layer: int, x: Tensor) -> Tensor:
        """One layer's convolution and pooling, over the frames that touch text and one more."""
        return self._slide(layer, self._extend(layer, x))

    def _slide(self, layer: int, x: Tensor) -> Tensor:
        conv = self.convs[layer]
        return max_pool(after_relu(conv, x) if layer else conv(x, bias=False), STACK[layer][1])

    def _activate(self, layer: int, x: Tensor) -> Tensor:
        # The bias and the ReLU keep the order of values, so they can follow the pooling.
        return (x + self.convs[layer].bias.to(x.dtype)).relu_()

    def _decide(self, x: Tensor) -> Tensor:
        """From the sums of layer 7 to the logits."""
        x = self.dropout(x.relu_())  # (batch, hidden)
        x = self.dropout(sparse.linear(x, self.hidden).relu_())
        return self.output(x)

    def _extend(self, layer: int, x: Tensor) -> Tensor:
        """Repeat the last frame as often as this layer needs it."""
        kernel, pool = STACK[layer]
        touched = math.ceil((x.shape[1] - 1) / pool) * pool
        needed = min(touched + 1, self.frames[layer + 1] * pool) + kernel - 1
        if needed <= x.shape[1]:
            return x[:, :needed]
        return torch.cat([x, *[x[:, -1:].contiguous()] * (needed - x.shape[1])], dim=1)
