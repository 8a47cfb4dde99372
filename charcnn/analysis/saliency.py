"""Signed scores for each id, through Captum.

Captum only ever gets a plain function of a float tensor, so it puts no hooks on a network that
other threads are using. The baseline is all zeros: the same text with every character blanked.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from charcnn.analysis.integration import Head, integrate
from charcnn.errors import choose
from charcnn.models.network import BATCH_IDS, Network, unpadded
from charcnn.models.patches import Patches, runs
from charcnn.text.encoders import FIRST, Located

MOST_PROBES = 1024  # in a longer text, occlusion blanks a few characters at a time
ROUNDING = 1e-5  # in log-odds
MOST_COPIES, PROBED_IDS = 256, 2**19  # copies of a text that occlusion has in hand, and their ids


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
    group //= math.ceil(len(starts) / MOST_PROBES)
    first = known[np.unique(group, return_index=True)[1]]  # of each group's ids
    width = int((known - first[group]).max()) + 1
    places = runs(torch.from_numpy(first).clamp(max=x.shape[1] - width), width)
    group_of_id = torch.zeros(x.shape[1], dtype=torch.long)
    group_of_id[known] = torch.from_numpy(group)

    def with_only(shown: Tensor) -> Tensor:
        at = places[shown.argmin(dim=1)]  # Captum hides one group at a time
        patches = x[0, at] * shown.gather(1, group_of_id[at]).unsqueeze(2)
        return question.answer(network.patched(Patches(x[0], at[:, 0], patches)))

    shown, batch = torch.ones(1, len(first)), min(PROBED_IDS // x.shape[1] + 1, MOST_COPIES)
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
