"""What every architecture is: ids to a float tensor, and that tensor to logits."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

from charcnn.models.describe import Kernels, Layer, first_convolution, trace_layers
from charcnn.models.fast.patches import Patches
from charcnn.models.weights import count
from charcnn.text.encoders import PAD

BATCH_IDS = 8192  # how many ids saliency puts through a network at once


class Network(nn.Module):
    """A subclass writes `embed` and `head`. Every other method has a default that works."""

    def embed(self, ids: Tensor) -> Tensor:
        """(batch, length) ids to (batch, length, width) floats; zeros for PAD and UNKNOWN."""
        raise NotImplementedError

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        """Those floats to (batch, num_classes) logits. `mask` is False where an id is PAD."""
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.stem(self.embed(ids)), ids != PAD)

    def freeze(self) -> Self:
        """Get ready to serve: no dropout, and no gradients for the weights."""
        return self.eval().requires_grad_(False)

    def num_weights(self) -> int:
        return count(self)

    def resize(self, weights: Mapping[str, Tensor]) -> None:
        """Take on the sizes of stored weights, where the options do not settle them."""

    # To explain sooner

    def stem(self, x: Tensor) -> Tensor:
        """Steps before `head` for which stem(a * x) = a * stem(x) whenever a > 0.

        Integrated gradients only scales its input, so it runs these once and not at each step.
        """
        return x

    def patched(self, x: Patches) -> Tensor:
        """The logits of occlusion's copies of a text. Override this to skip what they share."""
        return x.map(lambda texts: self.head(self.stem(texts), unpadded(texts)), BATCH_IDS)

    # To show more on the pages

    def describe_kernels(self) -> Kernels | None:
        """The first layer, if it is a convolution."""
        conv = first_convolution(self)
        return None if conv is None else Kernels([conv], self.embed)

    def describe_layers(self, ids: Tensor) -> list[Layer]:
        """What each layer makes of one text, (1, length)."""
        return trace_layers(self, ids)

    def describe_votes(self, ids: Tensor) -> Tensor | None:
        """Each id's own weight for each class, (batch, length, num_classes)."""
        return None

    # To train sooner

    def sparse_parameters(self) -> list[tuple[Tensor, float]]:
        """Weights with sparse gradients, each with its learning rate for Adagrad."""
        return []

    def quick_start(self) -> None:
        """Initialise the weights for the default recipe."""

    def on_step(self, done: float) -> None:
        """Told before each step what share of the training is done."""

    def settle(self) -> None:
        """After training, fold away whatever only training needed."""


def unpadded(x: Tensor) -> Tensor:
    """The mask of texts that fill their batch."""
    return x.new_ones(x.shape[:2], dtype=torch.bool)
