"""Mark a model's answer on every row, so that each cell of a confusion matrix has its list."""

import time
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from charcnn.analysis import metrics
from charcnn.card import Scores
from charcnn.classifier import Classifier
from charcnn.data.cells import unique_names
from charcnn.data.columns import texts_of
from charcnn.data.dataset import Split
from charcnn.data.labels import respell
from charcnn.data.load import rows_hash
from charcnn.inference import BATCH_CHARACTERS

Cell = tuple[int, int]  # the true class and the predicted one


class Predictions:
    """The work goes class by class and in short steps, so it can be shown, paused and shared."""

    def __init__(self, model: Classifier, split: Split, most: int | None = None) -> None:
        self._hash = rows_hash(rejoined(split, model, last_first=False))  # as cards have it
        split = split.take(range(most)) if most and most < len(split) else split
        self.model, self.split = model, split
        truth = respell(split.labels, model.labels, "The data", "the model")
        self.y_true = pd.Index(model.labels).get_indexer(truth)
        self.y_pred = np.full(len(split), -1)  # until a row has been marked
        self.confidence = np.zeros(len(split))
        self.unseen = np.zeros(len(split), bool)
        self._lengths = np.array([len(text) for text in split.texts])
        self._waiting = [self._batches(y_true) for y_true in range(len(model.labels))]

    def step(self, first: int = 0, seconds: float = 0.1) -> None:
        """Mark rows for about this long, starting with those of the class `first`."""
        deadline = time.perf_counter() + seconds
        for batches in [self._waiting[first], *self._waiting]:
            while batches:
                rows = batches[-1]
                labels, probabilities = self.model.classify([self.split.texts[i] for i in rows])
                self.confidence[rows] = probabilities.max(axis=1)
                self.unseen[rows] = [label is None for label in labels]
                self.y_pred[rows] = probabilities.argmax(axis=1)
                batches.pop()  # last, so that another thread never finds a class done too soon
                if time.perf_counter() > deadline:
                    return

    def is_done(self, y_true: int | None = None) -> bool:
        """Whether one class has been marked, or all of them."""
        return not (any(self._waiting) if y_true is None else self._waiting[y_true])

    def count(self) -> int:
        return int((self.y_pred >= 0).sum())

    def matrix(self, meanwhile: np.ndarray) -> np.ndarray:
        """A confusion matrix with the counts found here for each class that is done."""
        done = np.array([not batches for batches in self._waiting])
        rows = done[self.y_true]
        found = metrics.confusion(self.y_true[rows], self.y_pred[rows], len(done))
        return np.where(done[:, None], found, meanwhile)

    def cell(self, cell: Cell) -> np.ndarray:
        """The positions of a cell's rows, the most confident first."""
        return self._surest_first((self.y_true == cell[0]) & (self.y_pred == cell[1]))

    def right(self) -> np.ndarray:
        return self.y_pred == self.y_true

    def errors(self) -> pd.DataFrame:
        """The rows that the model gets wrong, the most confident first."""
        return self.table(self._surest_first(~self.right()))

    def table(self, positions: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """Rows with their number in the source, all of its columns, and the model's answer."""
        labels, rows = np.array(self.model.labels, object), self.split.rows.iloc[positions]
        added = {
            "row": rows.index,
            "true label": labels[self.y_true[positions]],  # the source may give only a number
            "prediction": labels[self.y_pred[positions]],
            "probability": np.where(self.unseen, np.nan, self.confidence)[positions].round(4),
        }
        number, *answer = names = unique_names([*rows.columns, *added])[-len(added) :]
        table = rows.assign(**dict(zip(names, added.values(), strict=True)))
        return table[[number, *rows.columns, *answer]]

    @cached_property
    def scores(self) -> Scores:
        """What `metrics.evaluate` would say. Every row must have been marked."""
        answers = (self.y_true, self.y_pred, self.confidence, self._lengths)
        return metrics.scores(self.model.labels, *answers, int(self.unseen.sum()))

    def has_the_rows_of(self, part: str) -> bool:
        """Whether these are the very rows that the card's "train" or "test" figures are of."""
        card = self.model.card
        if len(self.split) != card["metrics"][part]["rows"]:
            return False
        return card["data"]["split_hashes"][part] in (self._hash, "")  # students get no hashes

    def _batches(self, y_true: int) -> list[np.ndarray]:
        """A class's rows in batches of like length."""
        rows = np.flatnonzero(self.y_true == y_true)
        rows = rows[np.argsort(self._lengths[rows])]
        batch = self._lengths[rows].clip(16, BATCH_CHARACTERS).cumsum() // BATCH_CHARACTERS
        return np.split(rows, np.flatnonzero(np.diff(batch)) + 1) if len(rows) else []

    def _surest_first(self, chosen: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(-self.confidence[rows], kind="stable")]


def rejoined(split: Split, model: Classifier, last_first: bool) -> Split:
    """The rows with the model's text columns, if it has several, joined in a given order."""
    fields = model.card["data"]["columns"]["text"]
    if len(fields) > 1 and set(fields) <= set(split.rows):
        return replace(split, texts=texts_of(split.rows, fields, last_first))
    return split
