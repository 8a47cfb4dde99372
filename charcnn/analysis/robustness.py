"""Robustness to typos: accuracy, or unchanged answers, as more and more words are misspelt."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from charcnn.analysis import metrics
from charcnn.classifier import Classifier
from charcnn.data.dataset import Split
from charcnn.held_out import rejoined
from charcnn.text.typos import misspell

SHARES = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)  # of words with a typo
ROWS = 300
VARIANTS = 6  # of each text that has no label


def sample(split: Split) -> Split:
    """The same few rows at every call, from all over the split."""
    return split.take(np.random.default_rng(0).permutation(len(split))[:ROWS])


def accuracy(model: Classifier, rows: Split, share: float, kinds: Sequence[str]) -> float:
    """Accuracy with a typo in `share` of the words. Every model meets the same typos."""
    rows = rejoined(rows, model, last_first=model.encoder.backward)
    return _accuracy(model, tuple(rows.texts), tuple(rows.labels), share, tuple(kinds))


def steadiness(model: Classifier, text: str, kinds: Sequence[str]) -> list[float] | None:
    """For each of SHARES, how often the answer on the clean text survives. None if it had none."""
    return _steadiness(model, text, tuple(kinds))


@lru_cache(maxsize=512)
def _accuracy(model: Classifier, texts: tuple, labels: tuple, share: float, kinds: tuple) -> float:
    return float(metrics.correct(model, _misspelt(texts, share, kinds), labels).mean())


@lru_cache(maxsize=512)
def _steadiness(model: Classifier, text: str, kinds: tuple) -> list[float] | None:
    misspelt = [misspell(text, s, kinds, seed) for s in SHARES for seed in range(VARIANTS)]
    distinct = list(dict.fromkeys([text, *misspelt]))
    answers = dict(zip(distinct, model.classify(distinct)[0], strict=True))
    if answers[text] is None:
        return None
    unchanged = np.array([answers[variant] == answers[text] for variant in misspelt])
    return unchanged.reshape(len(SHARES), VARIANTS).mean(axis=1).tolist()


@lru_cache(maxsize=2 * len(SHARES))
def _misspelt(texts: tuple, share: float, kinds: tuple) -> list[str]:
    return [misspell(text, share, kinds, seed) for seed, text in enumerate(texts)]
