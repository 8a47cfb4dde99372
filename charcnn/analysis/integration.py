"""The integral in integrated gradients, with its steps spent where they are needed.

The path from a blank to the text is cut into pieces. Over each piece, Captum's gradients should
add up to the change in the network's answer. The pieces that miss most are halved, again and
again, until the whole path is within the tolerance. A piece where the answer stands still is free.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

TOLERANCE = 0.02  # of the completeness error, relative to the change in the answer
MOST_STEPS = 256
PIECES, STEPS = 8, 2  # pieces to begin with, and Gauss-Legendre steps in each

Head = Callable[[Tensor], Tensor]  # a batch of inputs to one answer each


@dataclass(frozen=True)
class Piece:
    start: float  # along the path, from 0 to 1
    stop: float
    slope: Tensor  # its share of the mean gradient


def integrate(head: Head, end: Tensor, batch: int) -> tuple[Tensor, float, int]:
    """The mean gradient on the way from zeros to `end`, its relative error, and the steps taken."""
    path = _Path(head, end, batch)
    edges = [i / PIECES for i in range(PIECES + 1)]
    path.visit(edges)
    change = path.change(0, 1)
    scale = max(abs(change), 1e-6)
    wanted = [(a, a + 1 / PIECES) for a in edges[:-1]]
    wanted = [ends for ends in wanted if abs(path.change(*ends)) > 1e-4 * scale] or [(0, 1)]
    pieces, steps = list[Piece](), 0
    while True:
        pieces += path.pieces(wanted)
        steps += STEPS * len(wanted)
        slope = sum((piece.slope for piece in pieces), torch.zeros_like(end))
        error = abs((slope * end).sum().item() - change) / scale
        halved = min(max(len(pieces) // 3, 1), (MOST_STEPS - steps) // (2 * STEPS))
        if error < TOLERANCE or not halved:
            return slope, error, steps
        path.visit([edge for piece in pieces for edge in (piece.start, piece.stop)])
        pieces.sort(key=path.miss, reverse=True)
        worst, pieces = pieces[:halved], pieces[halved:]
        cuts = [(piece.start, (piece.start + piece.stop) / 2, piece.stop) for piece in worst]
        wanted = [half for a, middle, b in cuts for half in ((a, middle), (middle, b))]


class _Path:
    def __init__(self, head: Head, end: Tensor, batch: int) -> None:
        from captum.attr import IntegratedGradients

        self.head, self.end, self.batch = head, end, max(batch // STEPS, 1)
        self.captum = IntegratedGradients(head, multiply_by_inputs=False)
        self.answers: dict[float, float] = {}

    def visit(self, places: list[float]) -> None:
        if new := sorted({*places} - {*self.answers}):
            answers = [self.head(self._at(some)) for some in torch.tensor(new).split(self.batch)]
            self.answers.update(zip(new, torch.cat(answers).tolist(), strict=True))

    def change(self, start: float, stop: float) -> float:
        return self.answers[stop] - self.answers[start]

    def miss(self, piece: Piece) -> float:
        """By how much a piece's gradients miss the change over it."""
        return abs(self.change(piece.start, piece.stop) - (piece.slope * self.end).sum().item())

    def pieces(self, wanted: list[tuple[float, float]]) -> list[Piece]:
        """Each piece is one example for Captum, with the piece's start as its baseline."""
        means = [
            self.captum.attribute(self._at(ends[:, 1]), self._at(ends[:, 0]), n_steps=STEPS)
            for ends in torch.tensor(wanted).split(self.batch)
        ]
        found = zip(wanted, torch.cat(means).float(), strict=True)
        return [Piece(start, stop, mean * (stop - start)) for (start, stop), mean in found]

    def _at(self, places: Tensor) -> Tensor:
        return places[:, None, None] * self.end
