"""Add a model's predictions to a user's table, a chunk at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from charcnn import advice
from charcnn.classifier import Classifier
from charcnn.data.cells import unique_names
from charcnn.data.columns import text_columns, texts_of


@dataclass
class Labeller:
    model: Classifier
    columns: Sequence[str] | None = None  # of the text; the first chunk settles them
    on_rows: Callable[[int], object] | None = None  # told how many rows each chunk had
    unseen: int = 0
    example: str = ""  # of a text that the model could not see

    def classify(self, chunk: pd.DataFrame) -> tuple[list[str | None], np.ndarray]:
        trained_on = self.model.card["data"]["columns"]["text"]
        if not self.columns and not self.model.card["data"]["catalogue"]:
            self.columns = trained_on if set(trained_on) <= set(chunk.columns) else None
        self.columns = text_columns(chunk, self.columns)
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
            return None
        why = advice.cannot_see(self.model.name, self.example)
        return f"Rows with no label: {self.unseen:,}. {why}"
