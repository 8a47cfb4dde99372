"""ByteNet (Wood-Doughty et al., section 3.2): residual blocks of dilated multiplicative units."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from charcnn.models.conv import Conv
from charcnn.models.describe import Layer, sliding
from charcnn.models.embedded import Shared, Sliding, convolve
from charcnn.models.presets import limited
from charcnn.models.weights import count
from charcnn.text.encoders import Encoder


class ByteNet(Sliding):
    @dataclass(frozen=True)
    class Options(Shared):
        width: int = limited(2, most=5)
        filters: int = limited(128, most=1024)
        blocks: int = limited(2, most=6)
        layers: int = limited(3, most=8)  # dilated units in each block

    def __init__(self, options: Options, encoder: Encoder, num_classes: int) -> None:
        super().__init__(options, encoder, num_classes, features=options.filters)
        self.entry = Conv(options.embedding, options.filters, options.width)
        self.blocks: Any = nn.ModuleList(Block(options) for _ in range(options.blocks))

    def frames(self, x: Tensor, mask: Tensor) -> Tensor:
        x = convolve(self.entry, x * mask)  # (batch, length, filters)
        for block in self.blocks:
            x = x + block(x, mask)
        return x

    def reading(self, x: Tensor) -> list[Layer]:
        x, field = convolve(self.entry, x), self.entry.width
        layers = [sliding("Convolution", x, count(self.entry), field)]
        for i, block in enumerate(self.blocks, 1):
            x = x + block(x, torch.ones_like(x[:, :, :1]))
            field += sum((unit.update.width - 1) * unit.update.dilation for unit in block.units)
            layers.append(sliding(f"Residual block {i}", x, count(block), field))
        return layers


class Block(nn.Module):
    """Halve the channels, apply units whose dilation doubles, and widen again."""

    def __init__(self, options: ByteNet.Options) -> None:
        super().__init__()
        inner = (options.filters + 1) // 2
        self.narrow = Conv(options.filters, inner, 1)
        self.units = nn.ModuleList(
            MultiplicativeUnit(inner, options.width, dilation=2**i) for i in range(options.layers)
        )
        self.widen = Conv(inner, options.filters, 1)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        h = self.narrow(x.relu())
        for unit in self.units:
            h = unit(h * mask)
        return self.widen(h)


class MultiplicativeUnit(nn.Module):
    """g1 · tanh(g2 · h + g3 · u), where the gates and the update are convolutions of h."""

    def __init__(self, channels: int, width: int, dilation: int) -> None:
        super().__init__()
        self.gates = Conv(channels, 3 * channels, width, dilation)
        self.update = Conv(channels, channels, width, dilation)
        nn.init.ones_(self.gates.bias)  # half-shut gates would fade the text away within a block

    def forward(self, h: Tensor) -> Tensor:
        g1, g2, g3 = convolve(self.gates, h).sigmoid().chunk(3, dim=2)
        u = convolve(self.update, h).tanh()
        return g1 * torch.tanh(g2 * h + g3 * u)
