"""Why a model said what it said about one text."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from charcnn.errors import choose
from charcnn.models.network import BATCH_IDS, Network, unpadded
from charcnn.models.patches import Patches, runs
from charcnn.text.encoders import FIRST, Located

METHODS = {
    "integrated-gradients": "Integrated gradients",
    "input-x-gradient": "Input × gradient",
    "occlusion": "Occlusion",
}
MAX_PROBES = 1024  # in a longer text, occlusion blanks a few characters at a time
ROUNDING = 1e-5  # in log-odds
MAX_COPIES, PROBED_IDS = 256, 2**19  # copies of a text that occlusion has in hand, and their ids
TOLERANCE = 0.02  # of the completeness error, relative to the change in the answer
MAX_STEPS = 256
PIECES, STEPS = 8, 2  # pieces to begin with, and Gauss-Legendre steps in each

Head = Callable[[Tensor], Tensor]  # a batch of inputs to one answer each


@dataclass(frozen=True)
class Explanation:
    text: str
    label: str | None  # the class explained; None if the model can see none of the text
    against: str | None  # the class that it is set against; None means all the others
    method: str
    scores: list[float]  # for each code point, in log-odds; positive speaks for `label`
    error: float | None  # integrated gradients' relative completeness error
    steps: int | None  # how many gradients integrated gradients took
    visibility: list[str]  # for each code point: "seen", "blank", "unknown" or "cut"
    prediction: str | None
    probabilities: dict[str, float]
    note: str | None  # says why there is no prediction, if there is none

    def _repr_html_(self) -> str:
        """A notebook shows an explanation as coloured text."""
        from charcnn.figures.prediction import document

        return document(self)


def visibility(text: str, located: Located) -> list[str]:
    """For each typed code point, whether it reached the network and, if not, why."""
    seen = located.spread(located.ids >= FIRST) > 0
    states = ["cut"] * len(text)
    for i in range(*located.kept):
        states[i] = "seen" if seen[i] else "blank" if text[i].isspace() else "unknown"
    return states


@dataclass(frozen=True)
class Question:
    """What is explained: the log-odds of one class against some others."""

    target: int
    rivals: list[int]
    calibrate: Callable[[Tensor], Tensor] = torch.clone

    def answer(self, logits: Tensor) -> Tensor:
        logits = self.calibrate(logits)
        return logits[:, self.target] - logits[:, self.rivals].logsumexp(dim=1)


@dataclass(frozen=True)
class Attribution:
    scores: np.ndarray
    error: float | None = None
    steps: int | None = None


def attribute(network: Network, located: Located, question: Question, method: str) -> Attribution:
    """Score the ids of one text."""
    ids, explain = located.ids, choose("saliency method", method, _METHODS)
    if not (ids >= FIRST).any():
        return Attribution(np.zeros(len(ids)), 0.0 if explain is _integrated_gradients else None)
    x = network.embed(torch.from_numpy(ids.copy())[None]).detach()  # (1, length, width)
    with torch.enable_grad():
        return explain(network, question, x, located)


def _integrated_gradients(
    network: Network, question: Question, x: Tensor, _: Located
) -> Attribution:
    stemmed = network.stem(x.requires_grad_())
    # Larger batches suit an RNN, whose cost is in the number of passes.
    batch = max(4 * BATCH_IDS // x.shape[1], 1)
    slope, error, steps = integrate(_head(network, question, x), stemmed.detach(), batch)
    # The stem's own gradient is the same all along the path, so one pass back through it will do.
    # Given `slope` as grad_outputs, torch would first spend a quarter of a second importing sympy.
    (gradient,) = torch.autograd.grad((stemmed * slope).sum(), x)
    return Attribution(_per_id(gradient * x), error, steps)


def _input_x_gradient(network: Network, question: Question, x: Tensor, _: Located) -> Attribution:
    from captum.attr import InputXGradient

    head = _head(network, question, x)
    captum = InputXGradient(lambda x: head(network.stem(x)))
    return Attribution(_per_id(captum.attribute(x.requires_grad_())))


def _occlusion(network: Network, question: Question, x: Tensor, located: Located) -> Attribution:
    """Blank together the ids that start at one typed character, such as its bytes or its Pinyin."""
    from captum.attr import Occlusion

    known = np.flatnonzero(located.ids >= FIRST)  # blanking a blank changes nothing, so skip those
    starts, group = np.unique(located.spans[known, 0], return_inverse=True)
    group //= math.ceil(len(starts) / MAX_PROBES)
    first = known[np.unique(group, return_index=True)[1]]  # of each group's ids
    width = int((known - first[group]).max()) + 1
    places = runs(torch.from_numpy(first).clamp(max=x.shape[1] - width), width)
    group_of_id = torch.zeros(x.shape[1], dtype=torch.long)
    group_of_id[known] = torch.from_numpy(group)

    def with_only(shown: Tensor) -> Tensor:
        at = places[shown.argmin(dim=1)]  # Captum hides one group at a time
        patches = x[0, at] * shown.gather(1, group_of_id[at]).unsqueeze(2)
        return question.answer(network.patched(Patches(x[0], at[:, 0], patches)))

    shown, batch = torch.ones(1, len(first)), min(PROBED_IDS // x.shape[1] + 1, MAX_COPIES)
    drops = Occlusion(with_only).attribute(shown, (1,), perturbations_per_eval=batch)
    drops[drops.abs() < ROUNDING] = 0  # or a flat map would be drawn as noise in full colour
    scores = np.zeros(x.shape[1])
    scores[known] = (drops[0].numpy() / np.bincount(group))[group]
    return Attribution(scores)


def _head(network: Network, question: Question, x: Tensor) -> Head:
    mask = unpadded(x)
    return lambda stemmed: question.answer(network.head(stemmed, mask.expand(len(stemmed), -1)))


def _per_id(attributions: Tensor) -> np.ndarray:
    return attributions.detach()[0].sum(dim=1).double().numpy()


_METHODS = {
    "integrated-gradients": _integrated_gradients,
    "input-x-gradient": _input_x_gradient,
    "occlusion": _occlusion,
}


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
        halved = min(max(len(pieces) // 3, 1), (MAX_STEPS - steps) // (2 * STEPS))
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
