"""How good a set of predictions is. Everything here is plain JSON, ready for a card."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from charcnn.classifier import Classifier

FEW_ROWS = 20  # a class with fewer rows than this cannot be judged
LENGTH_EDGES = (0, 20, 40, 80, 160, 320, 640, 1280)


def evaluate(
    model: "Classifier", texts: Sequence[str], truth: Sequence[str], progress: bool = False
) -> dict[str, Any]:
    """Score a model on labelled texts.

    A text that the model cannot see counts as a guess of the largest training class, so that
    every row has a cell in the confusion matrix; "unseen" says how many there were.
    """
    predicted, probabilities = model.classify(texts, progress)
    index = {label: i for i, label in enumerate(model.labels)}
    actual = np.array([index[label] for label in truth])
    guessed, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    lengths = np.array([len(text) for text in texts])
    return scores(model.labels, actual, guessed, confidence, lengths, predicted.count(None))


def scores(
    labels: Sequence[str],
    actual: np.ndarray,
    guessed: np.ndarray,
    confidence: np.ndarray,
    lengths: np.ndarray,
    unseen: int,
) -> dict[str, Any]:
    right = guessed == actual
    return summarise(confusion(actual, guessed, len(labels)), labels) | {
        "unseen": unseen,
        "calibration": reliability(confidence, right),
        "by_length": by_length(lengths, right),
    }


def correct(
    model: "Classifier", texts: Sequence[str], truth: Sequence[str], progress: bool = False
) -> np.ndarray:
    """Whether each text is labelled rightly, counted as in `evaluate`."""
    guessed = model.classify(texts, progress)[1].argmax(axis=1)
    return np.array(model.labels)[guessed] == np.array(truth)


def confusion(actual: np.ndarray, guessed: np.ndarray, classes: int) -> np.ndarray:
    """Counts with a row for each true class and a column for each predicted one."""
    return np.bincount(actual * classes + guessed, minlength=classes**2).reshape(classes, classes)


def summarise(matrix: np.ndarray, labels: Sequence[str]) -> dict[str, Any]:
    hits, rows, guesses = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    precision, recall = hits / guesses.clip(min=1), hits / rows.clip(min=1)
    f1 = 2 * hits / (rows + guesses).clip(min=1)
    total = int(rows.sum())
    return {
        "rows": total,
        "accuracy": float(hits.sum() / total),
        "interval": wilson(int(hits.sum()), total),
        "largest_class": float(rows.max() / total),
        "macro_f1": float(f1[rows + guesses > 0].mean()),
        "macro_recall": float(recall[rows > 0].mean()),
        "labels": list(labels),
        "confusion": matrix.tolist(),
        "per_class": {
            label: {
                "rows": int(rows[i]),
                "precision": float(precision[i]),
                "recall": float(recall[i]),
                "f1": float(f1[i]),
            }
            for i, label in enumerate(labels)
        },
        "too_few": [label for label, n in zip(labels, rows, strict=True) if n < FEW_ROWS],
    }


def wilson(hits: int, rows: int, z: float = 1.96) -> list[float]:
    """Wilson's 95% interval for an accuracy, which stays sensible near 0 and 1."""
    centre = (hits + z**2 / 2) / (rows + z**2)
    half = z * (hits * (rows - hits) / rows + z**2 / 4) ** 0.5 / (rows + z**2)
    return [max(centre - half, 0.0), min(centre + half, 1.0)]


def reliability(confidence: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """Accuracy in ten bands of confidence, and the mean gap between the two (the ECE)."""
    band = np.minimum((confidence * 10).astype(int), 9)
    bins = [
        {"confidence": float(confidence[band == b].mean())} | _tally(right[band == b])
        for b in np.unique(band)
    ]
    gap = sum(b["rows"] * abs(b["confidence"] - b["accuracy"]) for b in bins) / len(right)
    return {"error": gap, "bins": bins}


def by_length(lengths: np.ndarray, right: np.ndarray) -> list[dict[str, float]]:
    band = np.digitize(lengths, LENGTH_EDGES) - 1
    return [{"from": LENGTH_EDGES[b]} | _tally(right[band == b]) for b in np.unique(band)]


def _tally(right: np.ndarray) -> dict[str, float]:
    return {"rows": len(right), "accuracy": float(right.mean())}
