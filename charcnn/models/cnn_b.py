"""CNN-B (Wood-Doughty et al., section 3.2, after Kim 2014): several filter widths side by side."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from charcnn.errors import UserError
from charcnn.models.conv import Conv, max_pool
from charcnn.models.describe import Kernels, Layer, sliding
from charcnn.models.embedded import Shared, Sliding, convolve, global_max
from charcnn.models.presets import limited
from charcnn.models.weights import count
from charcnn.text.encoders import Encoder

NARROWEST, POOL = 2, 2


class CnnB(Sliding):
    @dataclass(frozen=True)
    class Options(Shared):
        widest: int = limited(5, most=9)
        filters: int = limited(128, most=512)  # of each width
        layers: int = limited(1, most=4)

    def __init__(self, options: Options, encoder: Encoder, num_classes: int) -> None:
        if options.widest < NARROWEST:
            raise UserError(f"The option widest must be at least {NARROWEST}.")
        widths = range(NARROWEST, options.widest + 1)
        features = len(widths) * options.filters
        super().__init__(options, encoder, num_classes, features)
        self.layers: Any = nn.ModuleList(
            Branches(features if i else options.embedding, options.filters, widths)
            for i in range(options.layers)
        )

    def frames(self, x: Tensor, mask: Tensor) -> Tensor:
        return torch.cat(self._branches(x, mask)[0], dim=2).relu()

    def read(self, x: Tensor, mask: Tensor) -> Tensor:
        """The same as pooling `frames`, with far less to join."""
        branches, mask = self._branches(x, mask)
        return torch.cat([global_max(branch, mask) for branch in branches], dim=1).relu()

    def _branches(self, x: Tensor, mask: Tensor) -> tuple[list[Tensor], Tensor]:
        *early, last = self.layers
        x = x * mask
        for layer in early:
            x = torch.cat(layer(x), dim=2).relu()  # (batch, length, widths * filters)
            x = max_pool(x * mask, POOL)  # after the ReLU, padding's zeros never win
            mask = mask[:, ::POOL]
        return last(x), mask

    def describe_kernels(self) -> Kernels:
        return Kernels(list(self.layers[0].convs), self.embed)

    def reading(self, x: Tensor) -> list[Layer]:
        layers, field, stride = [], 1, 1
        for i, layer in enumerate(self.layers, 1):
            pool, widest = POOL if i < len(self.layers) else 1, layer.convs[-1].width
            x = max_pool(torch.cat(layer(x), dim=2).relu(), pool)
            field, stride = field + (widest + pool - 2) * stride, stride * pool
            name = f"Convolutions {i}, widths {NARROWEST} to {widest}"
            layers.append(sliding(name, x, count(layer), field, stride))
        return layers

    def quick_start(self) -> None:
        for conv in self.layers[0].convs:  # random kernels peak near 2.5 somewhere in any sentence
            nn.init.constant_(conv.bias, -2.5)


class Branches(nn.Module):
    """One convolution for each width."""

    def __init__(self, inputs: int, filters: int, widths: range) -> None:
        super().__init__()
        self.convs: Any = nn.ModuleList(Conv(inputs, filters, width) for width in widths)

    def forward(self, x: Tensor) -> list[Tensor]:
        return [convolve(conv, x) for conv in self.convs]
