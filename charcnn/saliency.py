"""Why a model said what it said about one text: a score for each id, by one of three methods.

Each method works on the output of `Network.embed`, where zeros mean "no character". Captum gets
the rest of the network as a plain function, so it puts no hooks on a model that visitors share.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from charcnn.errors import choose
from charcnn.models.fast.patches import Patches
from charcnn.models.network import BATCH_IDS, Network, unpadded
from charcnn.text.encoders import FIRST, Located

METHODS = {
    "integrated-gradients": "Integrated gradients",
    "input-x-gradient": "Input × gradient",
    "occlusion": "Occlusion",
}

# Integrated gradients
TOLERANCE = 0.02  # of the completeness error, relative to the change in the answer
MAX_STEPS = 256
PIECES, STEPS = 8, 2  # pieces of the path to begin with, and Gauss-Legendre steps in each

# Occlusion
MAX_PROBES = 1024  # in a longer text, a few characters are blanked at a time
MAX_COPIES, PROBED_IDS = 256, 2**19  # copies of a text in hand at once, and their ids
ROUNDING = 1e-5  # in log-odds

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
    scores: np.ndarray  # one for each id
    error: float | None = None
    steps: int | None = None


def visibility(text: str, located: Located) -> list[str]:
    """For each typed code point, whether it reached the network and, if not, why."""
    seen = located.spread(located.ids >= FIRST) > 0
    states = ["cut"] * len(text)
    for i in range(*located.kept):
        states[i] = "seen" if seen[i] else "blank" if text[i].isspace() else "unknown"
    return states


def attribute(network: Network, located: Located, question: Question, method: str) -> Attribution:
    """Score the ids of one text."""
    choose("saliency method", method, METHODS)
    if not (located.ids >= FIRST).any():
        error = 0.0 if method == "integrated-gradients" else None
        return Attribution(np.zeros(len(located.ids)), error)
    x = network.embed(torch.tensor(located.ids)[None]).detach()  # (1, length, width)
    if method == "occlusion":
        return occlusion(network, question, x, located)

    def head(stemmed: Tensor) -> Tensor:
        return question.answer(network.head(stemmed, unpadded(x).expand(len(stemmed), -1)))

    with torch.enable_grad():
        explain = input_x_gradient if method == "input-x-gradient" else integrated_gradients
        return explain(network.stem, head, x.requires_grad_())


def occlusion(network: Network, question: Question, x: Tensor, located: Located) -> Attribution:
    """How far the answer drops when every id that covers a character is blanked.

    Those are its bytes, its Pinyin, its word, or all the n-grams that it is part of.
    """
    from captum.attr import Occlusion

    known = located.ids >= FIRST  # blanking a blank changes nothing, so skip those
    starts, ends = located.spans[:, 0], located.spans[:, 1]
    characters = np.unique(starts[known])
    per_probe = math.ceil(len(characters) / MAX_PROBES)
    # Probes are numbered along the text, so those that blank an id run from one to another.
    first_probe = np.searchsorted(characters, starts) // per_probe
    last_probe = np.where(known, (np.searchsorted(characters, ends) - 1) // per_probe, -1)

    def answer(shown: Tensor) -> Tensor:
        hidden = shown.numpy() == 0  # Captum hides one probe in each copy, after one copy with none
        probe = np.where(hidden.any(axis=1), hidden.argmax(axis=1), -1)[:, None]
        blanked = (first_probe <= probe) & (probe <= last_probe)
        return question.answer(network.patched(Patches.blanking(x[0], blanked)))

    shown = torch.ones(1, math.ceil(len(characters) / per_probe))
    copies = min(PROBED_IDS // x.shape[1] + 1, MAX_COPIES)
    drops = Occlusion(answer).attribute(shown, (1,), perturbations_per_eval=copies)[0].numpy()
    drops[np.abs(drops) < ROUNDING] = 0  # or a flat map would be drawn as noise in full colour

    # A drop goes to the character's own ids: the shortest of those that start there.
    shortest = np.full(located.length, located.length)
    np.minimum.at(shortest, starts[known], ends[known])
    own = known & (ends == shortest[starts])
    scores = np.zeros(len(own))
    scores[own] = (drops / np.bincount(first_probe[own]))[first_probe[own]]
    return Attribution(scores)


def input_x_gradient(stem: Callable[[Tensor], Tensor], head: Head, x: Tensor) -> Attribution:
    """Each input times the answer's gradient there."""
    from captum.attr import InputXGradient

    return Attribution(_per_id(InputXGradient(lambda x: head(stem(x))).attribute(x)))


def integrated_gradients(stem: Callable[[Tensor], Tensor], head: Head, x: Tensor) -> Attribution:
    """Each input times the mean gradient on the straight path to it from zeros."""
    stemmed = stem(x)
    # Larger batches suit an RNN, whose cost is in the number of passes.
    batch_size = max(4 * BATCH_IDS // x.shape[1], 1)
    mean_grad, error, steps = integrate(head, stemmed.detach(), batch_size)
    # The stem's own gradient is the same all along the path, so one pass back through it will do.
    # Given grad_outputs, torch would first spend a quarter of a second importing sympy.
    (grad,) = torch.autograd.grad((stemmed * mean_grad).sum(), x)
    return Attribution(_per_id(grad * x), error, steps)


def _per_id(attributions: Tensor) -> np.ndarray:
    return attributions.detach()[0].sum(dim=1).double().numpy()


def integrate(head: Head, end: Tensor, batch_size: int) -> tuple[Tensor, float, int]:
    """The mean gradient on the way from zeros to `end`, its relative error, and the steps taken.

    Adaptive quadrature: the gradients over a piece of the path should add up to the answer's
    change over it, so the pieces that miss by most are halved until the whole is close enough.
    """
    path = _Path(head, end, batch_size)
    edges = [i / PIECES for i in range(PIECES + 1)]
    path.visit(edges)
    change = path.change(0, 1)
    scale = max(abs(change), 1e-6)
    wanted = [ends for ends in pairwise(edges) if abs(path.change(*ends)) > 1e-4 * scale]
    wanted, pieces, steps = wanted or [(0, 1)], list[_Piece](), 0
    while True:
        pieces += path.pieces(wanted)
        steps += STEPS * len(wanted)
        mean_grad = sum((piece.grad for piece in pieces), torch.zeros_like(end))
        error = abs((mean_grad * end).sum().item() - change) / scale
        halved = min(max(len(pieces) // 3, 1), (MAX_STEPS - steps) // (2 * STEPS))
        if error < TOLERANCE or not halved:
            return mean_grad, error, steps
        path.visit([edge for piece in pieces for edge in (piece.start, piece.stop)])
        pieces.sort(key=path.miss, reverse=True)
        worst, pieces = pieces[:halved], pieces[halved:]
        cuts = [(piece.start, (piece.start + piece.stop) / 2, piece.stop) for piece in worst]
        wanted = [half for cut in cuts for half in pairwise(cut)]


@dataclass(frozen=True)
class _Piece:
    start: float  # along the path, from 0 to 1
    stop: float
    grad: Tensor  # its share of the mean gradient


class _Path:
    """The straight path from zeros to `end`, and the answers met on it so far."""

    def __init__(self, head: Head, end: Tensor, batch_size: int) -> None:
        from captum.attr import IntegratedGradients

        self.head, self.end, self.batch_size = head, end, max(batch_size // STEPS, 1)
        self.captum = IntegratedGradients(head, multiply_by_inputs=False)
        self.answers: dict[float, float] = {}

    def visit(self, places: list[float]) -> None:
        if new := sorted({*places} - {*self.answers}):
            batches = torch.tensor(new).split(self.batch_size)
            answers = torch.cat([self.head(self._at(batch)) for batch in batches])
            self.answers.update(zip(new, answers.tolist(), strict=True))

    def change(self, start: float, stop: float) -> float:
        return self.answers[stop] - self.answers[start]

    def miss(self, piece: _Piece) -> float:
        """By how much a piece's gradients miss the change over it."""
        return abs(self.change(piece.start, piece.stop) - (piece.grad * self.end).sum().item())

    def pieces(self, wanted: list[tuple[float, float]]) -> list[_Piece]:
        """Each piece is one example for Captum, with the piece's start as its baseline."""
        means = [
            self.captum.attribute(self._at(ends[:, 1]), self._at(ends[:, 0]), n_steps=STEPS)
            for ends in torch.tensor(wanted).split(self.batch_size)
        ]
        pairs = zip(wanted, torch.cat(means).float(), strict=True)
        return [_Piece(start, stop, mean * (stop - start)) for (start, stop), mean in pairs]

    def _at(self, places: Tensor) -> Tensor:
        return places[:, None, None] * self.end
