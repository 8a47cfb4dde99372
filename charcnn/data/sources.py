"""Reading a name, a file, a folder or a DataFrame into splits, with every usable row kept."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from charcnn.data import catalogue, generated, pooled
from charcnn.data.cells import as_text
from charcnn.data.columns import Columns, as_names, find_columns, is_release, texts_of
from charcnn.data.dataset import Split
from charcnn.data.entries import Entry
from charcnn.data.labels import label_key
from charcnn.data.tables import read_lines, read_table, sheet_names
from charcnn.errors import UserError

Data: TypeAlias = str | Path | pd.DataFrame


@dataclass(frozen=True)
class Part:
    """One split, as its source gives it."""

    split: Split
    columns: Columns
    skipped: Counter[str]  # rows, by reason


@dataclass(frozen=True)
class Source:
    name: str
    entry: Entry | None  # for a set of the catalogue
    parts: dict[str, Part]  # "train" comes first; "dev" and "test" where there are any

    @property
    def skipped(self) -> dict[str, int]:
        return dict(sum((part.skipped for part in self.parts.values()), Counter[str]()))


def read_source(
    data: Data,
    test: Data | None = None,
    *,
    text: Sequence[str] | None = None,
    label: str | None = None,
    sheet: str | None = None,
    only_test: bool = False,
) -> Source:
    """All the splits of `data`, or with `only_test` the one to evaluate on."""
    name, entry = "table", None
    if isinstance(data, pd.DataFrame):
        parts = {"train": _part("The DataFrame", as_text(data), text, label)}
    elif (path := Path(data).expanduser()).is_file():
        name = path.name.lstrip(".").split(".")[0]
        parts = {"train": _file_part([path], None, text, label, sheet)}
    elif (entry := catalogue.find(str(data))) and (entry.generated or entry.pooled):
        name = str(data)
        tables = _pooled(entry) if entry.pooled else generated.tables(name)
        parts = {s: _part(name, as_text(t), text, label) for s, t in tables.items()}
    else:
        name = str(data) if entry else path.resolve().name
        files = _files(str(data))
        wanted = ["test"] if only_test and "test" in files else list(files)
        parts = {split: _file_part(files[split], entry, text, label, sheet) for split in wanted}
        if name == "amazon-polarity":
            parts = {split: _polarity(part) for split, part in parts.items()}
    if only_test:
        parts = {"test": parts["test"] if "test" in parts else parts["train"]}
    elif test is not None:
        parts["test"] = _test_part(test, parts["train"].columns, bool(text or label), sheet)
    return Source(name, entry, parts)


def _pooled(entry: Entry) -> dict[str, pd.DataFrame]:
    sources = {
        name: {split: part.split for split, part in read_source(name).parts.items()}
        for name in entry.pooled
    }
    return pooled.tables(sources, entry.phrases)


def _files(name: str) -> dict[str, list[Path]]:
    if catalogue.find(name):
        return catalogue.download(name)
    folder = Path(name).expanduser()
    if files := catalogue.files_in(folder) or catalogue.local_files(name):
        return files
    if folder.is_dir():
        raise UserError(f"The folder {name!r} has no train.csv or the like: name a file in it.")
    names = catalogue.names()
    close = difflib.get_close_matches(name.lower(), names, 3) or names
    raise UserError(
        f"There is no file or data set {name!r}: check the path, or choose from {', '.join(close)}."
    )


def _test_part(test: Data, columns: Columns, named: bool, sheet: str | None) -> Part:
    """A test file is read by the training file's columns, or by its own if they were not named."""
    if isinstance(test, pd.DataFrame):
        where, table, paths = "The test DataFrame", as_text(test), []
    elif (path := Path(test).expanduser()).is_file():
        where, paths = path.name, [path]
        table = read_table(path, sheet if sheet in sheet_names(path) else None, columns.text)
    else:
        return read_source(test, only_test=True).parts["test"]
    shared = set(map(label_key, [*columns.text, columns.label])) <= set(map(label_key, table))
    try:
        part = _part(where, table, *(columns if shared or named else (None, None)))
    except UserError as error:
        raise UserError(f"In the test data: {error}") from error
    return _with_class_names(part, _classes_beside(paths[0], table) if paths else ())


def _file_part(
    paths: list[Path],
    entry: Entry | None,
    text: Sequence[str] | None,
    label: str | None,
    sheet: str | None,
) -> Part:
    named = as_names(text)
    table = read_table(paths[0], sheet, [*named, str(label)] if named and label else named)
    if len(paths) > 1:  # shards of one table
        table = pd.concat([table, *map(read_table, paths[1:])], ignore_index=True)
        table.index += 1
    if entry and entry.hub and {*entry.hub.text, entry.hub.label} <= set(table):
        # The Hub's AG News has no title column; a local copy may have one.
        text = text or (None if entry.hub.text == ("text",) else entry.hub.text)
        label = label or entry.hub.label
    part = _part(paths[0].name, table, text, label)
    if entry and entry.language_codes:
        return _renamed(part, generated.language_names())
    return _with_class_names(part, entry.classes if entry else _classes_beside(paths[0], table))


def _part(where: str, table: pd.DataFrame, text: Sequence[str] | None, label: str | None) -> Part:
    if table.empty:
        raise UserError(f"{where} has no rows: put one text and its label on each row.")
    columns = find_columns(table, text, label)
    blank = pd.DataFrame(
        {name: cells.str.isspace() | (cells == "") for name, cells in table.items()}
    )
    # Files that were joined end to end repeat their header, byte-order mark and all.
    header = {name: [name, f"\ufeff{name}"] for name in [*columns.text, columns.label]}
    reasons = {
        "no text": blank[columns.text].all(axis=1),
        "no label": blank[columns.label],
        "repeated header": table[list(header)].isin(header).all(axis=1),
    }
    keep, skipped = ~blank.all(axis=1), Counter[str]()
    for reason, faulty in reasons.items():
        skipped[reason] = int((keep & faulty).sum())
        keep &= ~faulty
    if not keep.any():
        raise UserError(
            f"{where} has no row with both a text in {columns.text[-1]!r} and a label in "
            f"{columns.label!r}: fill those columns, or name others with --text and --label."
        )
    rows = table if keep.all() else table[keep]
    split = Split(texts_of(rows, columns.text), rows[columns.label].tolist(), rows)
    return Part(split, columns, skipped)


def _classes_beside(path: Path, table: pd.DataFrame) -> Sequence[str]:
    """The first paper's releases name their classes in a file of their own."""
    names = path.with_name("classes.txt")
    return read_lines(names) if names.is_file() and is_release(table) else ()


def _with_class_names(part: Part, classes: Sequence[str]) -> Part:
    """Names in place of class numbers, which count from 1 in the releases and from 0 on the Hub."""
    numbers = set(part.split.labels) if classes else set()
    from_one = is_release(part.split.rows) or str(len(classes)) in numbers
    names = {str(number): name for number, name in enumerate(classes, int(from_one))}
    return _renamed(part, names) if numbers and numbers <= set(names) else part


def _renamed(part: Part, names: dict[str, str]) -> Part:
    labels = [names.get(label, label) for label in part.split.labels]
    return replace(part, split=replace(part.split, labels=labels))


def _polarity(part: Part) -> Part:
    """One and two stars against four and five, where the rows come from the five-star set."""
    stars = {s: pooled.polarity(s) for s in set(part.split.labels)}
    split = _renamed(part, stars).split
    return replace(part, split=split.take(i for i, label in enumerate(split.labels) if label))
