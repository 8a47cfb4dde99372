"""Many copies of one text, each changed in a few neighbouring frames, as occlusion needs them.

A convolution carries a change only to the frames that can see it. So the text goes through a layer
once, and of each copy only the window around its change.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Patches:
    base: Tensor  # (frames, channels), which the copies share
    starts: Tensor  # (copies,): the frame at which each copy's patch begins
    patches: Tensor  # (copies, width, channels)

    @classmethod
    def blanking(cls, base: Tensor, blanked: np.ndarray) -> "Patches":
        """Copies with zeros in the frames for which `blanked`, (copies, frames), is True."""
        starts = blanked.argmax(axis=1)
        ends = np.where(blanked.any(axis=1), len(base) - blanked[:, ::-1].argmax(axis=1), 1)
        width = int((ends - starts).max())
        places = runs(torch.from_numpy(starts).clamp(max=len(base) - width), width)
        shown = ~torch.from_numpy(blanked).gather(1, places)
        return cls(base, places[:, 0], base[places] * shown.unsqueeze(2))

    @property
    def width(self) -> int:
        return self.patches.shape[1]

    def only(self, copies: Tensor) -> "Patches":
        return Patches(self.base, self.starts[copies], self.patches[copies])

    def window(self, starts: Tensor | int, size: int) -> Tensor:
        """(copies, size, channels): each copy's frames from its own start, or from one for all."""
        starts = torch.as_tensor(starts).expand_as(self.starts)
        places = runs(self.starts - starts, self.width)
        copy, frame = ((places >= 0) & (places < size)).nonzero(as_tuple=True)
        windows = F.embedding(runs(starts, size), self.base)
        windows[copy, places[copy, frame]] = self.patches[copy, frame]
        return windows

    def whole(self) -> Tensor:
        return self.window(0, len(self.base))

    def map(self, function: Callable[[Tensor], Tensor], frames: int) -> Tensor:
        """A function of the whole copies, in batches of about this many frames."""
        batches = torch.arange(len(self.starts)).split(max(frames // len(self.base), 1))
        return torch.cat([function(self.only(copies).whole()) for copies in batches])

    def through(self, layer: Callable[[Tensor], Tensor], field: int, stride: int = 1) -> "Patches":
        """What comes out of a layer whose frame i sees `field` frames, from `i * stride` on."""
        frames, base = len(self.base), layer(self.base[None])[0]
        width = min((self.width + field - 2) // stride + 1, len(base))
        starts = ((self.starts - field) // stride + 1).clamp(0, len(base) - width)
        # The last window ends where the text does, since a layer may pad its input.
        size = (width - 1) * stride + field
        size = min(size + (frames - size) % stride, frames)
        first = starts.clamp(max=(frames - size) // stride)
        outputs = layer(self.window(first * stride, size))
        copies = torch.arange(len(outputs))[:, None]
        return Patches(base, starts, outputs[copies, runs(starts - first, width)])

    def sum(self) -> Tensor:
        """(copies, channels): each copy's sum over its frames."""
        replaced = self.base[runs(self.starts, self.width)]
        return self.base.sum(dim=0) + (self.patches - replaced).sum(dim=1)

    def max(self) -> Tensor:
        """(copies, channels): the largest of what is before the patch, in it and after it."""
        edged = F.pad(self.base, (0, 0, 1, 1), value=-torch.inf)
        before = edged.cummax(dim=0).values[self.starts]
        after = edged.flip(0).cummax(dim=0).values[len(self.base) - self.starts - self.width]
        return before.maximum(after).maximum(self.patches.amax(dim=1))


def runs(starts: Tensor, size: int) -> Tensor:
    """For each start, it and the places that follow it."""
    return starts[:, None] + torch.arange(size)
