"""CNN-A (Wood-Doughty et al., section 3.2): a stack of convolutions whose dilation doubles."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from charcnn.models.conv import Conv
from charcnn.models.describe import Layer, sliding
from charcnn.models.embedded import Shared, Sliding, convolve
from charcnn.models.presets import limited
from charcnn.models.weights import count
from charcnn.text.encoders import Encoder


class CnnA(Sliding):
    @dataclass(frozen=True)
    class Options(Shared):
        width: int = limited(3, most=9)
        filters: int = limited(128, most=1024)
        layers: int = limited(2, most=8)
        norm: bool = False  # layer normalisation, of each frame on its own
        relu: bool = True

    def __init__(self, options: Options, encoder: Encoder, num_classes: int) -> None:
        super().__init__(options, encoder, num_classes, features=options.filters)
        filters = options.filters
        self.convs: Any = nn.ModuleList(
            Conv(filters if i else options.embedding, filters, options.width, dilation=2**i)
            for i in range(options.layers)
        )
        self.norms = nn.ModuleList(
            nn.LayerNorm(filters) if options.norm else nn.Identity() for _ in self.convs
        )
        self.activation = nn.ReLU() if options.relu else nn.Identity()

    def frames(self, x: Tensor, mask: Tensor) -> Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = self.activation(norm(convolve(conv, x * mask)))  # (batch, length, filters)
        return x

    def reading(self, x: Tensor) -> list[Layer]:
        layers, field = [], 1
        for i, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = self.activation(norm(convolve(conv, x)))
            field += (conv.width - 1) * conv.dilation
            name = f"Convolution {i + 1}, dilation {conv.dilation}"
            layers.append(sliding(name, x, count(conv, norm), field))
        return layers
