"""A model's prediction for every row, so that each cell of a confusion matrix has its list."""

import time
from functools import cached_property

import numpy as np
import pandas as pd

from charcnn import held_out
from charcnn.analysis import metrics
from charcnn.card import Scores
from charcnn.classifier import Answers, Classifier
from charcnn.data.cells import unique_names
from charcnn.data.dataset import Split
from charcnn.data.labels import respell
from charcnn.inference import BATCH_CHARACTERS, like_lengths

Cell = tuple[int, int]  # the true class and the predicted one


class Predictions:
    """The work goes class by class and in short steps, so it can be shown, paused and shared."""

    def __init__(self, model: Classifier, split: Split) -> None:
        self.model, self.split = model, split
        truth = respell(split.labels, model.labels, "The data", "the model")
        self.y_true = pd.Index(model.labels).get_indexer(truth)
        self.y_pred = np.full(len(split), -1)  # until a row has been predicted
        self.confidence = np.zeros(len(split))
        self.unseen = np.zeros(len(split), bool)
        self._lengths = np.array([len(text) for text in split.texts])
        self._waiting = [self._batches(y_true) for y_true in range(len(model.labels))]

    def step(self, first: int = 0, seconds: float = 0.1) -> None:
        """Predict rows for about this long, starting with those of the class `first`."""
        deadline = time.perf_counter() + seconds
        for batches in [self._waiting[first], *self._waiting]:
            while batches:
                rows = batches[-1]
                labels, probabilities = self._answers(rows)
                self.confidence[rows] = probabilities.max(axis=1)
                self.unseen[rows] = [label is None for label in labels]
                self.y_pred[rows] = probabilities.argmax(axis=1)
                batches.pop()  # last, so that another thread never finds a class done too soon
                if time.perf_counter() > deadline:
                    return

    def is_done(self, y_true: int | None = None) -> bool:
        """Whether one class has been predicted, or all of them."""
        return not (any(self._waiting) if y_true is None else self._waiting[y_true])

    def count(self) -> int:
        return int((self.y_pred >= 0).sum())

    def matrix(self, meanwhile: np.ndarray) -> np.ndarray:
        """A confusion matrix with the counts found here for each class that is done."""
        done = np.array([not batches for batches in self._waiting])
        rows = done[self.y_true]
        counted = metrics.confusion(self.y_true[rows], self.y_pred[rows], len(done))
        return np.where(done[:, None], counted, meanwhile)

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
            "prediction": np.where(self.unseen, "", labels[self.y_pred])[positions],
            "probability": np.where(self.unseen, np.nan, self.confidence)[positions].round(4),
        }
        number, *answer = names = unique_names([*rows.columns, *added])[-len(added) :]
        table = rows.assign(**dict(zip(names, added.values(), strict=True)))
        return table[[number, *rows.columns, *answer]]

    @cached_property
    def scores(self) -> Scores:
        """What `metrics.evaluate` would say. Every row must have been predicted."""
        answers = (self.y_true, self.y_pred, self.confidence, self._lengths)
        return metrics.scores(self.model.labels, *answers, int(self.unseen.sum()))

    def has_the_rows_of(self, part: str) -> bool:
        """Whether these are the very rows that the card's "train" or "test" figures are of."""
        about, scores = self.model.card["data"], self.model.card["metrics"][part]
        counts = np.bincount(self.y_true, minlength=len(self.model.labels)).tolist()
        if counts != [sum(row) for row in scores["confusion"]]:
            return False
        # A sample of a split has no hash of its own, and students' cards have none at all.
        unhashed = scores["rows"] < about["rows"][part] or not about["split_hashes"][part]
        return unhashed or not held_out.differs_from_card(self.model, self.split, part)

    def _answers(self, rows: np.ndarray) -> Answers:
        """Rows that the model was fitted on bring their answers from cross-validation."""
        stored = self.split.answers and self.split.take(rows).answers
        return stored or self.model.classify([self.split.texts[i] for i in rows])

    def _batches(self, y_true: int) -> list[np.ndarray]:
        """A class's rows in batches of like length."""
        rows = np.flatnonzero(self.y_true == y_true)
        return [rows[batch] for batch in like_lengths(self._lengths[rows], BATCH_CHARACTERS)]

    def _surest_first(self, chosen: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(-self.confidence[rows], kind="stable")]
