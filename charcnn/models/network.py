"""What every architecture is: ids to a float tensor, and that tensor to logits."""

from typing import Self

from torch import Tensor, nn

from charcnn.models.conv import Conv
from charcnn.text.encoders import PAD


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

    def matrices(self) -> list[Tensor]:
        """The weights that the default recipe trains with Muon. Adam trains the rest."""
        return [module.weight for module in self.modules() if isinstance(module, Conv)]

    def quick_start(self) -> None:
        """Optional: rearrange fresh weights so that the default recipe learns sooner."""

    def reach(self, done: float) -> None:
        """Optional: told before each step what share of the training is done."""

    def settle(self) -> None:
        """Optional: after training, fold away whatever `quick_start` added."""

    def freeze(self) -> Self:
        """Get ready to serve: no dropout, and no gradients for the weights."""
        return self.eval().requires_grad_(False)
