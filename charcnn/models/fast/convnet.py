"""Zhang and LeCun's ConvNet, with the same layers and the same logits, in a tenth of the time.

The paper pads every text to 1014 frames. Text comes first, so past its end each layer puts out
the same frame again and again. That frame is computed once: every tensor here is (batch, frames,
channels), and holds the frames that touch text and then one more, which stands for all the rest.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.conv import max_pool
from charcnn.models.convnet import LAYERS, MIN_LENGTH, ConvNet
from charcnn.models.describe import Layer, sliding
from charcnn.models.fast import sparse
from charcnn.models.fast.patches import Patches
from charcnn.models.weights import count
from charcnn.text.encoders import FIRST, PAD, Encoder

STRIDE = math.prod(pool for _, pool in LAYERS)  # characters from one last frame to the next
SHARING = 0.75  # for this share of a quick start's training, layer 7 treats all frames alike


class FastConvNet(ConvNet):
    def __init__(self, options: ConvNet.Options, encoder: Encoder, num_classes: int) -> None:
        super().__init__(options, encoder, num_classes)
        self.frames = [self.length]  # of the padded network: its input, then each layer's output
        for kernel, pool in LAYERS:
            self.frames.append((self.frames[-1] - kernel + 1) // pool)
        self.shared: nn.Parameter | None = None  # see `quick_start`
        self.only_shared = False
        self.register_state_dict_post_hook(_to_stored)
        self.register_load_state_dict_pre_hook(_from_stored)

    def forward(self, ids: Tensor) -> Tensor:
        if not ids.is_cpu:
            return super().forward(ids)  # a GPU multiplies by all the zeros as quickly
        padded = F.pad(ids, (0, self._frames_read(0, ids.shape[1] + 1) - ids.shape[1]))
        x = sparse.one_hot_conv(padded - FIRST, self.convs[0].weight)
        return self.head(max_pool(x, LAYERS[0][1]), ids != PAD)

    def stem(self, x: Tensor) -> Tensor:
        x = F.pad(x, (0, 0, 0, self._frames_read(0, x.shape[1] + 1) - x.shape[1]))
        return max_pool(sparse.dense_conv(x, self.convs[0].weight), LAYERS[0][1])

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        first, *later = self.convs
        x = _activate(first, x)
        for i, conv in enumerate(later, 1):
            x = _layer(conv, LAYERS[i][1], self._extend(i, x))
        return self._classify(self._join(x))

    def patched(self, x: Patches) -> Tensor:
        # With this much padding, the last frame of layer 6 sees no text.
        length = min(math.ceil(len(x.base) / STRIDE) * STRIDE + MIN_LENGTH, self.length)
        x = replace(x, base=F.pad(x.base, (0, 0, 0, length - len(x.base))))
        for conv, (kernel, pool) in zip(self.convs, LAYERS, strict=True):
            x = x.through(partial(_layer, conv, pool), kernel + pool - 1, pool)
        base, copies = x.base[None, : self.frames[-1]], x.whole()[:, : self.frames[-1]]
        changes = (copies - base).flatten(1)  # nearly all zeros, so quick
        changes = sparse.linear(changes, self.join.weight[:, : changes.shape[1]])
        return self._classify(self._join(base) + changes)

    def freeze(self) -> Self:
        for layer in (*self.convs, self.join, self.hidden):
            layer.weight = nn.Parameter(sparse.by_input(layer.weight.detach()))
        return super().freeze()

    def _frames_read(self, layer: int, frames: int) -> int:
        """How many frames a layer must read, if all but the last of `frames` touch text."""
        kernel, pool = LAYERS[layer]
        touched = math.ceil((frames - 1) / pool) * pool
        return min(touched + 1, self.frames[layer + 1] * pool) + kernel - 1

    def _extend(self, layer: int, x: Tensor) -> Tensor:
        """Repeat the last frame as often as a layer needs it."""
        needed = self._frames_read(layer, x.shape[1])
        if needed <= x.shape[1]:
            return x[:, :needed]
        return torch.cat([x, *[x[:, -1:].contiguous()] * (needed - x.shape[1])], dim=1)

    def _join(self, x: Tensor) -> Tensor:
        """Layer 7, before its ReLU."""
        out: Tensor = self.join.bias
        repeats = self.frames[-1] - x.shape[1]
        if self.shared is not None:
            out = out + F.linear(x.sum(dim=1) + repeats * x[:, -1], self.shared)
        if self.only_shared:
            return out
        weight = self.join.weight.unflatten(1, (self.frames[-1], -1))  # (hidden, frames, filters)
        front, back = weight.split([x.shape[1], repeats], dim=1)
        out = out + sparse.linear(x.flatten(1), front.flatten(1))
        blank = x[:1, -1]  # the same in every text, if there are any repeats
        if weight.requires_grad:
            return out + F.linear(blank, back.sum(dim=1))
        return out + sparse.linear(blank.repeat(1, repeats), back.flatten(1))  # reads few weights

    def _classify(self, x: Tensor) -> Tensor:
        x = sparse.linear(self.dropout(x.relu_()), self.hidden.weight) + self.hidden.bias
        return self.output(self.dropout(x.relu_()))

    @torch.no_grad()
    def quick_start(self) -> None:
        """From Gaussian weights, the network stays at chance for epochs. From these it does not."""
        first, *later = self.convs
        nn.init.normal_(first.weight, std=0.7 / LAYERS[0][0] ** 0.5)  # one input a frame is on
        first.bias.fill_(-1.5)  # so that kernels start out choosy
        for conv in later:  # identity initialisation: at first this is a shallow network
            nn.init.normal_(conv.weight, std=0.3 / conv.weight[0].numel() ** 0.5)
            conv.weight[:, :, 0] += torch.eye(conv.out_channels)
            conv.bias.zero_()
        # Weight sharing: one matrix for all frames, so a word learnt in one place is known in all.
        shared = torch.randn(self.join.out_features, first.out_channels)
        self.shared = nn.Parameter(shared * 2 / self.join.in_features**0.5)
        self.join.weight.zero_()
        self.join.bias.zero_()

    def on_step(self, done: float) -> None:
        self.only_shared = self.shared is not None and done < SHARING

    @torch.no_grad()
    def settle(self) -> None:
        """Add the shared matrix into each frame's own, which leaves the paper's layer 7."""
        if self.shared is not None:
            self.join.weight += self.shared.repeat(1, self.frames[-1])
        self.shared, self.only_shared = None, False

    def describe_layers(self, ids: Tensor) -> list[Layer]:
        x, field, stride = self.embed(ids), 1, 1
        layers = [sliding("One-hot input", x, 0, field, stride, self.length)]
        x = F.pad(x, (0, 0, 0, 1))
        for i, (conv, (kernel, pool)) in enumerate(zip(self.convs, LAYERS, strict=True)):
            x = _layer(conv, pool, self._extend(i, x))
            field, stride = field + (kernel + pool - 2) * stride, stride * pool
            name = f"Convolution {i + 1}" + (", pooled" if pool > 1 else "")
            touched = x[:, : math.ceil(ids.shape[1] / stride)]
            layers.append(sliding(name, touched, count(conv), field, stride, self.frames[i + 1]))
        joined = self._join(x)[0].relu()
        hidden = self.hidden(joined).relu()
        return [
            *layers,
            Layer("Fully connected 7", joined, count(self.join)),
            Layer("Fully connected 8", hidden, count(self.hidden)),
            Layer("Output", self.output(hidden), count(self.output)),
        ]


def _layer(conv: nn.Conv1d, pool: int, x: Tensor) -> Tensor:
    return _activate(conv, max_pool(sparse.conv(x, conv.weight), pool))


def _activate(conv: Any, x: Tensor) -> Tensor:
    # The bias and the ReLU keep the order of values, so they can follow the pooling.
    return (x + conv.bias.to(x.dtype)).relu_()


def _to_stored(network: FastConvNet, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """A file has kernels as (outputs, width, inputs), and layer 7 as (frames, filters, hidden)."""
    for key in _conv_keys(prefix):
        state[key] = state[key].mT
    key = f"{prefix}join.weight"
    state[key] = state[key].T.unflatten(0, (network.frames[-1], -1))


def _from_stored(_: FastConvNet, state: dict[str, Tensor], prefix: str, *__: Any) -> None:
    for key in state.keys() & _conv_keys(prefix):
        state[key] = state[key].mT
    if (key := f"{prefix}join.weight") in state:
        state[key] = state[key].flatten(0, 1).T


def _conv_keys(prefix: str) -> list[str]:
    return [f"{prefix}convs.{i}.weight" for i in range(len(LAYERS))]
