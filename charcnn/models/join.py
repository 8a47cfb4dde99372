"""Layer 7 of the first paper's ConvNet, which is fully connected to every frame."""

import torch
from torch import Tensor, nn

from charcnn.models import sparse
from charcnn.models.weights import kept, noise


class JoinFrames(nn.Module):
    """Takes (batch, some frames, filters), where the last frame stands for all the rest."""

    def __init__(self, frames: int, filters: int, outputs: int) -> None:
        super().__init__()
        self.weight = noise(frames, filters, outputs, scale=(frames * filters) ** -0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.shared: nn.Parameter | None = None  # added to every frame's weights; see `share`
        self.own = True  # whether each frame's own weights take part

    def forward(self, x: Tensor) -> Tensor:
        last = x.shape[1] - 1
        out: Tensor = self.bias
        if self.shared is not None:
            total = x[:, :last].sum(dim=1) + x[:, last] * (len(self.weight) - last)
            out = torch.addmm(out, total, self.shared)
        if self.own:
            front, back = self.weight.split([last, len(self.weight) - last])
            tail = kept(self.weight, last, lambda: back.sum(dim=0))
            out = out + sparse.times(x[:, last], tail)
            out = out + sparse.times(x[:, :last].flatten(1), front.flatten(0, 1))
        return out

    def share(self) -> None:
        """Start with one matrix for all frames, so a word learnt in one place is known in all."""
        self.shared = nn.Parameter(self.weight.data[0] * 2)
        self.weight.data.zero_()

    def fold(self) -> None:
        """Add the shared matrix into each frame's own, which leaves the paper's layer."""
        if self.shared is not None:
            self.weight.data += self.shared.data
        self.shared, self.own = None, True
