"""Three checks on a saliency map: other methods, blanking what it points at, random weights."""

import copy
from dataclasses import dataclass, replace

import numpy as np
import torch

from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.saliency import METHODS, Explanation

MAX_LENGTH = 600  # the checks read the text over a hundred times
POINTS, DRAWS = 12, 8  # of the blanking curve, and of random orders to average


@dataclass(frozen=True)
class Blanking:
    """The explained class's probability as more and more characters become spaces."""

    label: str
    counts: list[int]
    top_first: list[float]
    at_random: list[float]


@dataclass(frozen=True)
class Checks:
    maps: dict[str, Explanation]  # by method
    blanking: Blanking
    untrained: Explanation


def check(
    model: Classifier,
    text: str,
    method: str = "integrated-gradients",
    target: str | None = None,
    against: str | None = None,
) -> Checks:
    """Run all three checks on the map that `model.explain` gives for these arguments."""
    if len(text) > MAX_LENGTH:
        raise UserError(f"These checks take up to {MAX_LENGTH} characters; shorten the text.")
    why = model.explain(text, method, target, against)
    if why.label is None:
        raise UserError(why.note)
    maps = {m: why if m == method else model.explain(text, m, why.label, against) for m in METHODS}
    untrained = with_random_weights(model).explain(text, method, why.label, against)
    return Checks(maps, blanking(model, why, why.label), untrained)


def blanking(model: Classifier, why: Explanation, label: str) -> Blanking:
    """The deletion test: blanking a right map's top characters hurts more than random ones."""
    seen = [i for i, c in enumerate(why.text) if why.visibility[i] == "seen" and not c.isspace()]
    random = np.random.default_rng(0)
    orders = [sorted(seen, key=lambda i: -why.scores[i])]
    orders += [random.permutation(seen).tolist() for _ in range(DRAWS)]
    counts = np.unique(np.linspace(0, (len(seen) + 1) // 2, POINTS).round().astype(int)).tolist()
    texts = [_blanked(why.text, set(order[:count])) for order in orders for count in counts]
    shares = model.classify(texts)[1][:, model.labels.index(label)].reshape(len(orders), -1)
    return Blanking(label, counts, shares[0].tolist(), shares[1:].mean(axis=0).tolist())


def with_random_weights(model: Classifier) -> Classifier:
    """Model randomisation: the same network, with each weight redrawn at its mean and spread."""
    random, network = torch.Generator().manual_seed(0), copy.deepcopy(model.network)
    for weight in network.parameters():
        noise = torch.randn(weight.shape, generator=random)
        weight.data.copy_(noise * weight.std(correction=0) + weight.mean())
    return replace(model, network=network)


def agreement(one: Explanation, other: Explanation) -> float | None:
    """The correlation of two maps over the characters seen, or None if either is flat."""
    scores = np.array([one.scores, other.scores])[:, np.array(one.visibility) == "seen"]
    if scores.size == 0 or (np.ptp(scores, axis=1) < 1e-12).any():
        return None
    return float(np.corrcoef(scores)[0, 1])


def _blanked(text: str, places: set[int]) -> str:
    return "".join(" " if i in places else c for i, c in enumerate(text))
