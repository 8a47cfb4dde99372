"""From a name, a file or a DataFrame to a data set that is ready to train on."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from charcnn.data.columns import texts_of
from charcnn.data.dataset import Dataset, Split
from charcnn.data.labels import class_names, learnable_classes, respell
from charcnn.data.sources import Data, Part, Source, read_source
from charcnn.data.splits import three_splits


def load_dataset(
    source: Data,
    test: Data | None = None,
    *,
    text: Sequence[str] | None = None,
    label: str | None = None,
    sheet: str | None = None,
    seed: int = 0,
    keep_overlap: bool = False,
    fields_last_first: bool = False,
) -> Dataset:
    """Training, dev and test splits. Those that the source lacks are held out of its training rows.

    No copy of a dev or test text is trained on, unless `keep_overlap`. Several text columns are
    joined title first, or title last with `fields_last_first`; the splits are the same either way.
    """
    found = read_source(source, test, text=text, label=label, sheet=sheet)
    train = found.parts["train"]
    names = learnable_classes(train.split.labels, train.columns.label)
    given = {
        name: _respelt(part.split, names, f"The {name} data", "the training data")
        for name, part in found.parts.items()
    }
    splits, dropped = three_splits(given, seed, keep_overlap)
    about = _about(found, splits) | {"dropped": dropped}
    if fields_last_first:
        splits = {n: _last_first(s, found.parts.get(n, train)) for n, s in splits.items()}
    return Dataset(
        found.name,
        names,
        splits["train"],
        splits["dev"],
        splits["test"],
        "test" not in given,
        about,
    )


def load_split(
    source: Data,
    *,
    labels: Sequence[str] | None = None,
    text: Sequence[str] | None = None,
    label: str | None = None,
    sheet: str | None = None,
    fields_last_first: bool = False,
) -> Split:
    """Rows to evaluate on: a named set's test split, or all of a file. `labels` are the model's."""
    part = read_source(source, text=text, label=label, sheet=sheet, only_test=True).parts["test"]
    split = _respelt(part.split, labels or class_names(part.split.labels), "The data", "the model")
    return _last_first(split, part) if fields_last_first else split


def rows_hash(*splits: Split) -> str:
    """A fingerprint of labels and texts, in their order, whatever kind of file held them."""
    digest = hashlib.sha256()
    for split in splits:
        for label, text in zip(split.labels, split.texts, strict=True):
            digest.update(f"{label}\0{text}\0".encode())
    return digest.hexdigest()[:16]


def _respelt(split: Split, names: Sequence[str], where: str, whose: str) -> Split:
    return replace(split, labels=respell(split.labels, names, where, whose))


def _last_first(split: Split, part: Part) -> Split:
    if len(part.columns.text) == 1:
        return split
    return replace(split, texts=texts_of(split.rows, part.columns.text, fields_last_first=True))


def _about(source: Source, splits: dict[str, Split]) -> dict[str, Any]:
    entry = source.entry
    about = {
        "name": source.name,
        "description": entry.description if entry else "a table of labelled texts",
        "credit": entry.credit if entry else "",
        "terms": entry.terms if entry else "",
        "catalogue": entry is not None,
        "rows": {name: len(split) for name, split in splits.items()},
        "hash": rows_hash(*(part.split for part in source.parts.values())),
        "sample": _is_sample(source),
        "skipped": source.skipped,
        "columns": source.parts["train"].columns._asdict(),
        "split_hashes": {name: rows_hash(split) for name, split in splits.items()},
    }
    if entry:
        about["paper_length"] = dict(entry.paper_length)
        about["social"] = entry.social
        about["full_rows"] = _full_rows(entry.full_rows)
    return about


def _full_rows(counts: tuple[int, int] | None) -> dict[str, int]:
    return dict(zip(("train", "test"), counts or (), strict=False))


def _is_sample(source: Source) -> bool:
    """Whether a set of the catalogue is anything less than a whole, official one."""
    if not source.entry or source.entry.generated:
        return False
    rows = {name: len(part.split) + part.skipped.total() for name, part in source.parts.items()}
    full = _full_rows(source.entry.full_rows)
    return not full or any(rows.get(name, 0) < count for name, count in full.items())
