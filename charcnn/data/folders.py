"""A folder of classes as one table: a subfolder of texts for each class, or a file for each."""

import re
from pathlib import Path

import pandas as pd

from charcnn.data import tables
from charcnn.data.cells import check_size, text_frame
from charcnn.data.columns import role, texts_of
from charcnn.data.labels import listed
from charcnn.data.layout import Reading
from charcnn.errors import UserError

_NO_CLASS = r"(?i)(readme|licen[cs]e|unsup|unlabell?ed|__MACOSX|Thumbs\.db|desktop\.ini)(\.\w+)?"


def read_classes(folder: Path, reading: Reading) -> tuple[pd.DataFrame, list[str]]:
    """The columns file, text and label, and notes on how they were read."""
    children = sorted(folder.glob("[!.]*"))
    usable = [path for path in children if not re.fullmatch(_NO_CLASS, path.name)]
    subfolders = [path for path in usable if path.is_dir()]
    classes = subfolders or usable
    if len(classes) < 2:
        raise UserError(
            f"The folder {folder.name!r} has no train.csv or the like, and no folder or file for "
            "each class: name a file in it."
        )
    files = [(file, c) for c in classes for file in ([c] if c.is_file() else _files_below(c))]
    check_size(folder.name, size=sum(file.stat().st_size for file, _ in files))
    # Classes may also differ by their extension, as in reviews.pos and reviews.neg.
    by_stem = len({path.stem for path in classes}) > 1
    rows = []
    for file, group in files:
        name = file.relative_to(folder).as_posix()
        if subfolders:
            rows += [(name, text, group.name) for text in _texts(file, reading, one_text=True)]
        else:
            stem = re.sub(r"(\.\w+)?(\.(gz|bz2|xz|zst|zip))?$", "", file.name, count=1)
            label = stem if by_stem else file.suffix[1:]
            rows += [(name, text, label) for text in _texts(file, reading, one_text=False)]
    notes = [f"a {'folder' if subfolders else 'file'} for each class"]
    if others := [path.name for path in children if path not in classes]:
        notes.append(f"passed over {listed(others, 3)}")
    columns = ([row[i] for row in rows] for i in range(3))
    return text_frame(["file", "text", "label"], columns, range(1, len(rows) + 1)), notes


def _files_below(folder: Path) -> list[Path]:
    paths = sorted(folder.rglob("[!.]*"))
    return [path for path in paths if path.is_file() and not re.fullmatch(_NO_CLASS, path.name)]


def _texts(file: Path, reading: Reading, one_text: bool) -> list[str]:
    if tables.kind_of(file) not in (".csv", ".tsv", *tables.EXCEL, *tables.JSON, *tables.PARQUET):
        content = tables.read_text(file, reading.charset)
        return [text.strip() for text in ([content] if one_text else content.split("\n")) if text]
    table = tables.Table(file, reading).read()
    if any(role(name)[0] == "label" for name in table) or table.shape[1] > 1 and not reading.text:
        raise UserError(
            f"{file.name} is a table of its own, so its name may be no class: name one file, call "
            "them train and test, or name the texts' column in tables with no labels with --text."
        )
    return texts_of(table, reading.text)
