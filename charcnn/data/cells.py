"""From rows of values to DataFrames of text, within the limits on a table's size."""

import datetime
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from charcnn.errors import UserError

Row = tuple[int, list[str]]  # its number in the file, and its cells

MAX_BYTES = 2_000_000_000  # after decompression; the papers' largest set has 3.6 million rows
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
CHUNK_CELLS = 30_000
TEXT = pd.StringDtype("pyarrow")  # one buffer a column, not one Python object a cell


def check_size(name: str, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS or columns > MAX_COLUMNS:
        limit = f"{MAX_ROWS:,} rows" if rows > MAX_ROWS else f"{MAX_COLUMNS:,} columns"
        limit = f"{MAX_BYTES / 1e9:g} GB, unpacked" if size > MAX_BYTES else limit
        raise UserError(f"{name} is over the limit of {limit}: use a part of it.")


def as_cell(value: Any) -> str:
    """A value as a spreadsheet would show it."""
    if isinstance(value, str):
        # Half an emoji, as a cut-off tweet leaves, cannot be stored as UTF-8.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, dict | list):
        return as_cell(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, float) and value.is_integer():
        return f"{value:.0f}"
    if isinstance(value, datetime.datetime) and value is not pd.NaT:
        return value.isoformat(" ")
    return "" if pd.isna(value) is True else str(value)


def filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def reach(row: list[str]) -> int:
    """How many columns a row spans, up to its last filled cell."""
    return max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names with none empty and none twice: "column 2", "text (2)"."""
    unique: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = stem = given.strip() or f"column {position}"
        copy = 1
        while name in unique:
            copy += 1
            name = f"{stem} ({copy})"
        unique[name] = None
    return list(unique)


def frames(name: str, header: list[str], rows: Iterator[Row]) -> Iterator[pd.DataFrame]:
    """The rows in chunks, each row as wide as the header."""
    check_size(name, columns=len(header))
    columns, count = unique_names(header), 0
    rows = _fitted(name, len(columns), rows)
    while chunk := list(islice(rows, CHUNK_CELLS // max(len(columns), 1))):
        count += len(chunk)
        check_size(name, rows=count)
        numbers, cells = zip(*chunk, strict=True)
        yield _frame(columns, zip(*cells, strict=True), pd.Index(numbers))
    if not count:
        raise UserError(f"{name} has no rows: put one text on each row, under a header.")


def _fitted(name: str, width: int, rows: Iterator[Row]) -> Iterator[Row]:
    for number, cells in rows:
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise UserError(
                    f"Row {number} of {name} has {len(cells)} cells where the table has {width} "
                    "columns: put quotes around any text that contains the separator."
                )
            cells = (cells + [""] * width)[:width]
        yield number, cells


def _frame(names: list[str], columns: Iterable[Iterable[str]], index: pd.Index) -> pd.DataFrame:
    arrays = [pd.array(list(column), dtype=TEXT) for column in columns]
    return pd.DataFrame(dict(zip(names, arrays, strict=True)), index=index, copy=False)


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame as if it had been read from a file. An index of row numbers is kept."""
    check_size("The DataFrame", rows=len(frame), columns=frame.shape[1])
    numbered = frame.index.is_unique and pd.api.types.is_integer_dtype(frame.index)
    index = frame.index if numbered else pd.RangeIndex(len(frame))
    columns = (map(as_cell, column.tolist()) for _, column in frame.items())
    return _frame(unique_names(map(as_cell, frame.columns)), columns, index)
