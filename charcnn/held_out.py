"""Which rows a model may be scored on: its test rows, and never those that it learnt from.

What is known of a user's own rows is kept in the model's folder, and nowhere else.
"""

import gzip
import io
import json
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from charcnn import registry
from charcnn.classifier import Classifier
from charcnn.data import catalogue, copies
from charcnn.data.catalogue import BuiltIn
from charcnn.data.columns import texts_of
from charcnn.data.dataset import Dataset, Split
from charcnn.data.load import load_dataset, rows_hash
from charcnn.errors import UserError

# None of these is ever published, downloaded or shown to students.
FILE, TRAIN_FILE = "private-test-rows.json.gz", "private-train-rows.json.gz"
TRAINED = "private-trained-keys.npz"
TRAIN_ROWS = 50_000  # a card's figures for the training rows are of this many at most


def private_files(data: Dataset) -> dict[str, bytes]:
    """The test rows, a sample of the training texts, and a hash of each text that was learnt."""
    keys, numbers = _trained_keys(data)
    np.savez(trained := io.BytesIO(), keys=keys, numbers=numbers)
    train = train_sample(data.train)
    train = replace(train, rows=train.rows[[]])  # their numbers, without the other columns
    return {FILE: serialise(data.test), TRAIN_FILE: serialise(train), TRAINED: trained.getvalue()}


def serialise(split: Split) -> bytes:
    content: dict[str, Any] = {
        "texts": split.texts,
        "labels": split.labels,
        "rows": split.rows.to_dict("split"),
    }
    if split.answers:
        content |= {"predicted": split.answers[0], "probabilities": split.answers[1].tolist()}
    return gzip.compress(json.dumps(content).encode(), compresslevel=1, mtime=0)


def rows_of(model: Classifier, split: str = "test") -> Split:
    """The rows of one of a model's splits: from its folder, or from the catalogue."""
    about, name = model.card["data"], {"test": FILE, "train": TRAIN_FILE}.get(split)
    if model.folder and name and (model.folder / name).is_file():
        try:
            return _deserialise((model.folder / name).read_bytes())
        except (OSError, EOFError, ValueError, KeyError, zlib.error) as error:
            raise registry.damaged(model.folder, f"its {split} rows cannot be read") from error
    if not about["catalogue"]:
        raise UserError(f"The {split} rows of {model.name} are not kept with it; give a file.")
    data = load_dataset(BuiltIn(about["name"]), fields_last_first=model.encoder.backward)
    return getattr(data, split)


def train_sample(split: Split) -> Split:
    """At most TRAIN_ROWS rows, the same at every call, with every class among them."""
    if len(split) <= TRAIN_ROWS:
        return split
    shuffled = pd.Series(split.labels).sample(frac=1, random_state=0)
    firsts_first = shuffled.duplicated().sort_values(kind="stable")
    return split.take(np.sort(firsts_first.index[:TRAIN_ROWS]))


def trained_on(model: Classifier, split: Split) -> np.ndarray:
    """For each row, whether the model was trained or tuned on its text, or on a near copy."""
    about, texts = model.card["data"], rejoined(split, model, last_first=False).texts
    if not differs_from_card(model, split):
        return np.zeros(len(split), bool)
    if model.folder and (model.folder / TRAINED).is_file():
        try:
            with np.load(model.folder / TRAINED) as stored:
                keys, numbers = stored["keys"], bool(stored["numbers"])
        except Exception as error:  # NumPy passes on those of zipfile, zlib and its own parser
            raise registry.damaged(model.folder, f"{TRAINED} cannot be read") from error
    elif about["catalogue"] and catalogue.is_available(about["name"]):
        keys, numbers = _trained_keys(load_dataset(BuiltIn(about["name"])))
    elif rows_hash(replace(split, texts=texts)) == about["hash"]:
        # An imported or format 1 model knows its file only as a whole.
        has_test_rows = model.folder and (model.folder / FILE).is_file()
        return ~pd.Index(split.texts).isin(rows_of(model).texts if has_test_rows else [])
    else:
        return np.zeros(len(split), bool)
    return pd.Index(copies.near_keys(texts, numbers)).isin(keys)


def differs_from_card(model: Classifier, split: Split, part: str = "test") -> bool:
    """Whether these are other rows than the card's split of this name."""
    if split.answers:
        return part != "test"
    here = rows_hash(rejoined(split, model, last_first=False))  # as cards have it
    return model.card["data"]["split_hashes"][part] != here


def rejoined(split: Split, model: Classifier, last_first: bool) -> Split:
    """The rows with the model's text columns, if it has several, joined in a given order."""
    fields = model.card["data"]["columns"]["text"]
    if len(fields) > 1 and set(fields) <= set(split.rows):
        return replace(split, texts=texts_of(split.rows, fields, last_first))
    return split


def _deserialise(content: bytes) -> Split:
    stored = json.loads(gzip.decompress(content))
    texts, labels, rows = stored["texts"], stored["labels"], stored["rows"]
    if not rows["columns"]:
        rows = {"data": {"text": texts, "label": labels}, "index": rows["index"]}
    answers = None
    if "predicted" in stored:
        answers = stored["predicted"], np.array(stored["probabilities"])
    return Split(texts, labels, pd.DataFrame(**rows), answers)


def _trained_keys(data: Dataset) -> tuple[np.ndarray, bool]:
    fields = data.about["columns"]["text"]
    texts = [text for split in (data.train, data.dev) for text in texts_of(split.rows, fields)]
    keys, numbers = copies.groups(texts, len(data.labels))
    return np.unique(keys), numbers
