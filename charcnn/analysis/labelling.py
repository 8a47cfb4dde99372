"""A model on a user's table: labelling its rows, and choosing those that it may be scored on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from charcnn import classifier, held_out
from charcnn.analysis import report
from charcnn.card import is_cross_validated
from charcnn.classifier import Classifier
from charcnn.data import catalogue
from charcnn.data.columns import Columns, shared_columns, text_columns, texts_of
from charcnn.data.dataset import Split
from charcnn.data.export import Answer
from charcnn.data.labels import counted, listed
from charcnn.data.layout import Reading
from charcnn.data.load import read_split, rows_hash
from charcnn.data.sources import Data
from charcnn.data.tables import Table
from charcnn.errors import UserError


def reading_for(model: Classifier, reading: Reading, source: Data | None = None) -> Reading:
    """A model reads its own columns unless told otherwise. The catalogue's fit its own set only."""
    about = model.card["data"]
    is_own = not about["catalogue"] or isinstance(source, str) and source == about["name"]
    preferred = Columns(**about["columns"]) if is_own else None
    return replace(reading, preferred=preferred, classes=model.labels)


class Labeller:
    """Labels a table a chunk at a time, and keeps count of what the user should hear of."""

    def __init__(self, model: Classifier, table: Table, top: pd.DataFrame) -> None:
        """`top` is as much of the table as should decide which columns hold the text."""
        self.model, self.table = model, table
        own, _ = shared_columns(top, reading_for(model, table.reading).preferred)
        self.columns = text_columns(top, table.reading.text or own)
        self.rows = self.cut = self.unseen = 0
        self.example = ""  # of a text that the model could not see

    def classify(self, chunk: pd.DataFrame) -> tuple[list[str | None], np.ndarray]:
        texts = texts_of(chunk, self.columns, fields_last_first=self.model.encoder.backward)
        labels, probabilities = self.model.classify(texts)
        unseen = [text for text, label in zip(texts, labels, strict=True) if label is None]
        self.rows += len(texts)
        self.cut += self.model.count_cut(texts)
        self.unseen += len(unseen)
        self.example = self.example or next(filter(str.strip, unseen), "")
        return labels, probabilities

    def answers(self, chunks: Iterable[pd.DataFrame]) -> Iterator[Answer]:
        """One for each row. It is empty where the model can see too little of the text."""
        for chunk in chunks:
            labels, probabilities = self.classify(chunk)
            highest = probabilities.max(axis=1).tolist()
            for number, label, probability in zip(chunk.index, labels, highest, strict=True):
                yield number, label, None if label is None else round(probability, 4)

    def summary(self) -> str:
        notes = "; ".join([*self.table.notes, f"text from {listed(self.columns)}"])
        return f"Read {counted(self.rows, 'row')} of {self.table.name} ({notes})."

    def warnings(self) -> list[str]:
        lines = [classifier.about_cut(self.model, self.cut)] if self.cut else []
        if self.unseen:
            why = classifier.cannot_see(self.model.name, self.example)
            lines.append(f"Rows with no label: {self.unseen:,}. {why}")
        return lines


@dataclass(frozen=True)
class Scorable:
    """Labelled rows that no model in question learnt from."""

    splits: list[Split]  # the same rows, as each model reads them
    notes: list[str]  # what to know beside the score
    trained_on: int = 0  # how many were left out
    text: Sequence[str] = ()  # the columns that the first model reads
    summary: str = ""  # how they were read


def scorable(models: list[Classifier], source: Data | None, reading: Reading) -> Scorable:
    """The rows of `source` to score these models on. Without one, their own test rows."""
    if source is None:
        return _own_test_rows(models)
    splits, texts, summaries = zip(
        *(_read(model, source, reading) for model in models), strict=True
    )
    shared = splits[0].rows.index.intersection(splits[-1].rows.index)
    fresh = shared
    for model, split in zip(models, splits, strict=True):
        fresh = fresh.difference(split.rows.index[held_out.trained_on(model, split)])
    names, count = " or ".join(model.name for model in models), len(shared) - len(fresh)
    if fresh.empty and all(_is_cross_validated_on(model, splits[0]) for model in models):
        return replace(_own_test_rows(models), trained_on=count, text=texts[0])
    if fresh.empty:
        raise UserError(f"No row is left that {names} was not trained on: give other rows.")
    notes = [f"Rows left out because {names} was trained on them: {count:,}."] if count else []
    kept = [split.take(np.flatnonzero(split.rows.index.isin(fresh))) for split in splits]
    return Scorable(kept, notes, count, texts[0], " ".join(dict.fromkeys(summaries)))


def _read(model: Classifier, source: Data, reading: Reading) -> tuple[Split, list[str], str]:
    about = model.card["data"]
    entry = catalogue.find(about["name"]) if about["catalogue"] else None
    return read_split(source, reading_for(model, reading, source), entry, model.encoder.backward)


def _is_cross_validated_on(model: Classifier, split: Split) -> bool:
    return is_cross_validated(model.card) and rows_hash(split) == model.card["data"]["hash"]


def _own_test_rows(models: list[Classifier]) -> Scorable:
    splits = [held_out.rows_of(model) for model in models]
    one_table = len({model.card["data"]["hash"] for model in models}) == 1
    if one_table and any(split.answers for split in splits):  # those are for nearly every row
        shared = splits[0].rows.index.intersection(splits[-1].rows.index)
        splits = [split.take(split.rows.index.get_indexer(shared)) for split in splits]
    if not len(splits[0]) or not splits[0].rows.equals(splits[-1].rows):
        raise UserError("These models have different test rows; name a file to compare them on.")
    notes = [
        f"This computer's test rows of {model.card['data']['name']} are not those on the card of "
        f"{model.name}, so the figures may differ from the card's."
        for model, split in zip(models, splits, strict=True)
        if model.card["data"]["catalogue"] and held_out.differs_from_card(model, split)
    ]
    notes += [note for model in models for note in report.on_method(model.card)]
    return Scorable(splits, notes)
