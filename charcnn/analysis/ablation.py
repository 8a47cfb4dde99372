"""Ablation: switch kernels off in a copy of a model, and see what it loses."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch

from charcnn.analysis import kernels
from charcnn.classifier import Classifier
from charcnn.models.weights import shallow_copy


def without(model: Classifier, off: Iterable[int]) -> Classifier:
    """A copy in which these kernels put out zeros. Visitors share the model, so it stays whole."""
    copy = replace(model, network=shallow_copy(model.network))
    for kernel in off:
        kernels.of(copy).ablate(kernel)
    return copy


def before_and_after(model: Classifier, off: Sequence[int], text: str) -> np.ndarray:
    """(2, classes): the probabilities with all kernels, and without those that are `off`."""
    return np.concatenate([one.predict_proba([text]) for one in (model, without(model, off))])


def favoured(model: Classifier, kernel: int, matches: Sequence[kernels.Match]) -> np.ndarray:
    """What each class's logit loses on these matches without the kernel, against the mean."""
    ids = torch.from_numpy(model.encoder.encode([m.before + m.text + m.after for m in matches]))
    with torch.no_grad():
        loss = (model.network(ids) - without(model, [kernel]).network(ids)).mean(dim=0)
    return (loss - loss.mean()).numpy()


def by_class(gains: np.ndarray) -> dict[int, list[int]]:
    """The kernels under the class that each helps most, the most helpful first.

    `gains` is (kernels, classes), from `favoured`. Those that help no class come under -1.
    """
    helped = np.where(gains.max(axis=1) > 0, gains.argmax(axis=1), -1)
    ranked = np.argsort(-gains.max(axis=1), kind="stable").tolist()
    groups = {y: [k for k in ranked if helped[k] == y] for y in [*range(gains.shape[1]), -1]}
    return {y: group for y, group in groups.items() if group}
