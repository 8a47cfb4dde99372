"""Layer 7 of the first paper's ConvNet, which is fully connected to every frame."""

import torch
from torch import Tensor, nn


class JoinFrames(nn.Module):
    """Takes (batch, some frames, filters), where the last frame stands for all the rest."""

    def __init__(self, frames: int, filters: int, outputs: int) -> None:
        super().__init__()
        scale = (frames * filters) ** -0.5
        self.weight = nn.Parameter(torch.randn(frames, filters, outputs) * scale)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.shared: nn.Parameter | None = None  # added to every frame's weights; see `share`
        self.own = True  # whether each frame's own weights take part
        self.tails: dict[int, Tensor] | None = None  # sums worth keeping once weights are frozen

    def forward(self, x: Tensor) -> Tensor:
        last = x.shape[1] - 1
        out: Tensor = self.bias
        if self.shared is not None:
            total = x[:, :last].sum(dim=1) + x[:, last] * (len(self.weight) - last)
            out = torch.addmm(out, total, self.shared)
        if self.own:
            front, back = self.weight.split([last, len(self.weight) - last])
            tails = {} if self.tails is None else self.tails
            if last not in tails:
                tails[last] = back.sum(dim=0)
            out = torch.addmm(out, x[:, last], tails[last])
            out = torch.addmm(out, x[:, :last].flatten(1), front.flatten(0, 1))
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
