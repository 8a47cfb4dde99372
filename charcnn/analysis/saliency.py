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
from charcnn.models.network import Network
from charcnn.text.encoders import FIRST, Located

MOST_PROBES = 1024  # in a longer text, occlusion blanks a few characters at a time
BATCH_IDS = 8192  # how many ids Captum may put through the network at once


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
    mask = torch.ones(1, len(ids), dtype=torch.bool)

    def head(stemmed: Tensor) -> Tensor:
        return question.answer(network.head(stemmed, mask.expand(len(stemmed), -1)))

    with torch.enable_grad():
        return explain(network, head, x.requires_grad_(), located)


def _integrated_gradients(network: Network, head: Head, x: Tensor, _: Located) -> Attribution:
    stemmed = network.stem(x)
    # Larger batches suit an RNN, whose cost is in the number of passes.
    slope, error, steps = integrate(head, stemmed.detach(), 4 * _batch(x))
    # The stem's own gradient is the same all along the path, so one pass back through it will do.
    (gradient,) = torch.autograd.grad(stemmed, x, slope)
    return Attribution(_per_id(gradient * x), error, steps)


def _input_x_gradient(network: Network, head: Head, x: Tensor, _: Located) -> Attribution:
    from captum.attr import InputXGradient

    return Attribution(_per_id(InputXGradient(lambda x: head(network.stem(x))).attribute(x)))


def _occlusion(network: Network, head: Head, x: Tensor, located: Located) -> Attribution:
    """Blank together the ids that start at one typed character, such as its bytes or its Pinyin."""
    from captum.attr import Occlusion

    known = located.ids >= FIRST  # blanking a blank changes nothing, so skip those
    starts, group = np.unique(located.spans[known, 0], return_inverse=True)
    group //= math.ceil(len(starts) / MOST_PROBES)
    group_of_id = torch.zeros(len(known), dtype=torch.long)
    group_of_id[torch.from_numpy(known)] = torch.from_numpy(group)

    def with_only(shown: Tensor) -> Tensor:
        return head(network.stem(x.detach() * shown[:, group_of_id, None]))

    shown = torch.ones(1, group.max() + 1)
    drops = Occlusion(with_only).attribute(shown, (1,), perturbations_per_eval=_batch(x))
    scores = np.zeros(len(known))
    scores[known] = (drops[0].numpy() / np.bincount(group))[group]
    return Attribution(scores)


def _batch(x: Tensor) -> int:
    return max(BATCH_IDS // x.shape[1], 1)


def _per_id(attributions: Tensor) -> np.ndarray:
    return attributions.detach()[0].sum(dim=1).double().numpy()


_METHODS = {
    "integrated-gradients": _integrated_gradients,
    "input-x-gradient": _input_x_gradient,
    "occlusion": _occlusion,
}
