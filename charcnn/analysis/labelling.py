"""Add a model's predictions to a user's table, a chunk at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from charcnn import classifier
from charcnn.classifier import Classifier
from charcnn.data.cells import unique_names
from charcnn.data.columns import role, text_columns, texts_of
from charcnn.data.labels import listed


@dataclass
class Labeller:
    model: Classifier
    named: Sequence[str] | None = None  # the text's columns, if the user has said
    on_rows: Callable[[int], object] | None = None  # told how many rows each chunk had
    columns: Sequence[str] = ()  # those that are read
    doubt: str = ""  # about the header
    unseen: int = 0
    example: str = ""  # of a text that the model could not see

    def settle(self, table: pd.DataFrame) -> None:
        """Choose the text's columns. Unless this is called, the first chunk settles them."""
        data, named = self.model.card["data"], self.named
        if not named and not data["catalogue"] and set(data["columns"]["text"]) <= set(table):
            named = data["columns"]["text"]
        self.columns = text_columns(table, named)
        if not named:
            self.doubt = _doubt(table)

    def classify(self, chunk: pd.DataFrame) -> tuple[list[str | None], np.ndarray]:
        if not self.columns:
            self.settle(chunk)
        texts = texts_of(chunk, self.columns, fields_last_first=self.model.encoder.backward)
        labels, probabilities = self.model.classify(texts)
        unseen = [text for text, label in zip(texts, labels, strict=True) if label is None]
        self.unseen += len(unseen)
        self.example = self.example or next(filter(str.strip, unseen), "")
        if self.on_rows:
            self.on_rows(len(chunk))
        return labels, probabilities

    def label(self, chunk: pd.DataFrame) -> pd.DataFrame:
        """The chunk with two more columns, which are empty where the model can see no text."""
        labels, probabilities = self.classify(chunk)
        sure = np.where([label is None for label in labels], np.nan, probabilities.max(axis=1))
        *_, label, probability = unique_names([*chunk.columns, "prediction", "probability"])
        return chunk.assign(**{label: [x or "" for x in labels], probability: sure.round(4)})

    def note(self) -> str | None:
        """What to tell the user about the rows that got no label, if any."""
        if not self.unseen:
            return self.doubt or None
        why = classifier.cannot_see(self.model.name, self.example)
        return f"{self.doubt} Rows with no label: {self.unseen:,}. {why}".strip()


def _doubt(table: pd.DataFrame) -> str:
    """A lone word above longer texts is read as a header, though it could be a text."""
    headed = [name for i, name in enumerate(table, 1) if name != f"column {i}"]
    above = table.index[0] - 1  # JSON Lines and Parquet have no row above their first
    if len(headed) != 1 or role(headed[0]) or above < 1:
        return ""
    return (
        f"Row {above}, {listed(headed)}, was read as the column's name and got no label: "
        "if it is a text, add a row above it that says 'text'."
    )
