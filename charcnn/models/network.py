"""What every architecture is: ids to a float tensor, and that tensor to logits."""

from typing import Self

import torch
from torch import Tensor, nn

from charcnn.models.conv import Conv
from charcnn.models.parts import Kernels, Layer, count, sliding, watch
from charcnn.models.patches import Patches
from charcnn.text.encoders import PAD

BATCH_IDS = 8192  # how many ids saliency puts through a network at once


class Network(nn.Module):
    """Subclasses write `embed` and `head`. Saliency works on `head` as a plain function."""

    def embed(self, ids: Tensor) -> Tensor:
        """(batch, length) ids to (batch, length, width) floats; zeros for PAD and UNKNOWN."""
        raise NotImplementedError

    def stem(self, x: Tensor) -> Tensor:
        """Optional first steps for which stem(a * x) = a * stem(x) whenever a > 0.

        Integrated gradients only scales its input, so it runs these once and not at each step.
        """
        return x

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        """The stem's output to (batch, classes) logits. `mask` is False where an id is PAD."""
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.stem(self.embed(ids)), ids != PAD)

    def patched(self, x: Patches) -> Tensor:
        """The logits of copies of an embedded text. Override this to skip what they share."""
        batches = torch.arange(len(x.starts)).split(max(BATCH_IDS // len(x.base), 1))
        texts = (x.only(copies).whole() for copies in batches)
        return torch.cat([self.head(self.stem(text), unpadded(text)) for text in texts])

    def describe_kernels(self) -> Kernels | None:
        """The first layer, if it is a convolution. By default, the one that was defined first."""
        for module in self.modules():
            if isinstance(module, nn.RNNBase):
                break
            if isinstance(module, Conv | nn.Conv1d):
                return Kernels([module], self.embed)
        return None

    def describe_votes(self, ids: Tensor) -> Tensor | None:
        """Optional: each id's own weight for each class, (batch, length, classes)."""
        return None

    def describe_layers(self, ids: Tensor) -> list[Layer]:
        """What each layer makes of one text, (1, length). By default, each module with weights."""

        def rest(network: Network, x: Tensor) -> Tensor:
            return network.head(network.stem(x), (ids != PAD).expand(len(x), -1))

        x = self.embed(ids)
        later = watch(self, x, rest)
        others = count(self) - sum(layer.parameters for layer in later)
        return [sliding("Input", x, max(others, 0), field=1), *later]

    def muon_parameters(self) -> list[Tensor]:
        """The weights that the default recipe trains with Muon. Adam trains the rest."""
        return [module.weight for module in self.modules() if isinstance(module, Conv)]

    def sparse_parameters(self) -> list[tuple[Tensor, float]]:
        """Optional: weights with sparse gradients, each with its learning rate for Adagrad."""
        return []

    def quick_start(self) -> None:
        """Optional: rearrange fresh weights so that the default recipe learns sooner."""

    def on_step(self, done: float) -> None:
        """Optional: told before each step what share of the training is done."""

    def settle(self) -> None:
        """Optional: after training, fold away whatever `quick_start` added."""

    def freeze(self) -> Self:
        """Get ready to serve: no dropout, and no gradients for the weights."""
        return self.eval().requires_grad_(False)


def unpadded(x: Tensor) -> Tensor:
    """The mask of texts that fill their batch."""
    return x.new_ones(x.shape[:2], dtype=torch.bool)
