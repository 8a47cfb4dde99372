"""The labels most likely to be wrong: those that a model fitted without them argues against."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from charcnn.data import copies, splits
from charcnn.data.labels import learnable_classes, respell
from charcnn.data.layout import Reading
from charcnn.data.sources import Data, read_source
from charcnn.errors import UserError
from charcnn.labelling.model import Model, count_named, embed

MIN_TEXTS = 2 * splits.FOLDS  # different ones
FEW_ROWS = 2000  # a model of so few is shaky, so neighbours and class names help to rank them
NEIGHBOURS = 20


class TooFew(UserError):
    """There are not enough other rows to judge a label by."""


@dataclass(frozen=True)
class Suspect:
    row: int  # as a spreadsheet shows it
    text: str
    label: str
    suggested: str
    probability: float  # of the suggestion
    label_probability: float


@dataclass(frozen=True)
class Review:
    suspects: list[Suspect]  # the likeliest mistake first
    rows: int
    summary: str  # how they were read

    def verdict(self) -> str:
        if not self.suspects:
            return "The model doubts none of the labels."
        return (
            f"The model doubts {len(self.suspects):,} of {self.rows:,} labels, the likeliest "
            "mistake first. It errs too, more often down the list, so read each text."
        )


def review_source(source: Data, reading: Reading | None = None) -> Review:
    """Review all of a file, or the training rows of a data set."""
    read = read_source(source, None, reading)
    rows, column = read.parts["train"].split, read.parts["train"].columns.label
    classes = learnable_classes(rows.labels, column)
    labels = respell(rows.labels, classes, "The data", "the data")
    doubted = suspects(rows.rows.index.tolist(), rows.texts, labels, classes)
    return Review(doubted, len(rows), read.summary(classes))


def suspects(
    rows: Sequence[int], texts: Sequence[str], labels: Sequence[str], classes: list[str]
) -> list[Suspect]:
    """The rows for which cross-validation prefers another class, the least likely label first."""
    fold, different = splits.folds(texts, labels)  # so that no row's copy vouches for it
    if len(different) < MIN_TEXTS:
        raise TooFew(f"A review needs at least {MIN_TEXTS} different texts: label more rows.")
    probabilities = Model(texts, labels, classes, fold).probabilities(texts, fold)
    y_given = pd.Index(classes).get_indexer(labels)
    own = probabilities[np.arange(len(texts)), y_given]
    best, suggested = probabilities.max(axis=1), probabilities.argmax(axis=1)
    support = own
    if len(texts) <= FEW_ROWS:
        support = own * _neighbours_agreeing(texts, y_given) * _fits_name(texts, y_given, classes)
    return [
        Suspect(rows[i], texts[i], labels[i], classes[suggested[i]], *_rounded(best[i], own[i]))
        for i in np.argsort(support, kind="stable")
        if own[i] < best[i]
    ]


def _neighbours_agreeing(texts: Sequence[str], y_given: np.ndarray) -> np.ndarray:
    """How many of the most similar rows, copies aside, have the same label."""
    vectors, (keys, _) = embed(texts), copies.groups(texts, y_given.max() + 1)
    similarity = np.where(keys[:, None] == keys, -1, vectors @ vectors.T)
    nearest = np.argsort(-similarity, axis=1)[:, :NEIGHBOURS]
    weights = np.take_along_axis(similarity, nearest, axis=1).clip(min=1e-6)
    agreeing = np.average(y_given[nearest] == y_given[:, None], axis=1, weights=weights)
    return agreeing + 1 / NEIGHBOURS


def _fits_name(texts: Sequence[str], y_given: np.ndarray, classes: list[str]) -> np.ndarray:
    """Each label's probability from the classes' names alone, which no wrong label can mislead."""
    if count_named(classes) < len(classes):
        return np.ones(len(texts))
    probabilities = Model([], [], classes, np.zeros(0, int)).probabilities(texts)
    return np.where(
        probabilities.any(1), probabilities[np.arange(len(texts)), y_given], 1 / len(classes)
    )


def _rounded(*probabilities: float) -> list[float]:
    return [round(float(probability), 4) for probability in probabilities]
