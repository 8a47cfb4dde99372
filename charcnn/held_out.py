"""A model's test rows. Those from a user's own file are kept in its folder, and nowhere else."""

import gzip
import json
from typing import TYPE_CHECKING

import pandas as pd

from charcnn import registry
from charcnn.data.dataset import Dataset, Split
from charcnn.data.load import load_dataset
from charcnn.errors import UserError

if TYPE_CHECKING:
    from charcnn.classifier import Classifier

FILE = "private-test-rows.json.gz"  # never published, downloaded or shown to students


def private_files(data: Dataset) -> dict[str, bytes]:
    return {FILE: serialise(data.test)}


def serialise(split: Split) -> bytes:
    content = {"texts": split.texts, "labels": split.labels, "rows": split.rows.to_dict("split")}
    return gzip.compress(json.dumps(content).encode(), compresslevel=3, mtime=0)


def rows_of(model: "Classifier", split: str = "test") -> Split:
    """The rows of one of a model's splits: from its folder, or from the catalogue."""
    about = model.card["data"]
    if model.folder and split == "test" and (model.folder / FILE).is_file():
        try:
            content = json.loads(gzip.decompress((model.folder / FILE).read_bytes()))
            return Split(content["texts"], content["labels"], pd.DataFrame(**content["rows"]))
        except (OSError, EOFError, ValueError, KeyError) as error:
            raise registry.damaged(model.folder, "its test rows cannot be read") from error
    if not about["catalogue"]:
        raise UserError(f"The {split} rows of {model.name} are not kept with it; give a file.")
    return getattr(load_dataset(about["name"], fields_last_first=model.encoder.backward), split)
