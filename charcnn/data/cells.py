"""From rows of values to DataFrames of text, within the limits on a table's size."""

import datetime
import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from charcnn.errors import UserError

Row = tuple[int, list[Any]]  # its number in the file, and its cells

MAX_BYTES = 2_000_000_000  # after decompression; the papers' largest set has 3.6 million rows
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_LINE = 10_000_000  # characters
CHUNK_ROWS = 5_000
TEXT = pd.StringDtype("pyarrow")  # one buffer a column, not one Python object a cell


def check_size(name: str, *, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    if size > MAX_BYTES or rows > MAX_ROWS or columns > MAX_COLUMNS:
        limit = f"{MAX_ROWS:,} rows" if rows > MAX_ROWS else f"{MAX_COLUMNS:,} columns"
        limit = f"{MAX_BYTES / 1e9:g} GB, unpacked" if size > MAX_BYTES else limit
        raise UserError(f"{name} is over the limit of {limit}: use a part of it.")


def check_gaps(sheet: str, height: int, width: int, filled: int) -> None:
    if height * width > 500_000 + 50 * filled:
        raise UserError(
            f"The sheet {sheet!r} is nearly empty but reaches row {height:,} and column "
            f"{width:,}: delete the stray cells beyond its table."
        )


def as_cell(value: Any) -> str:
    """A value as a spreadsheet would show it."""
    if isinstance(value, str):
        # Half an emoji, as a cut-off tweet leaves, cannot be stored as UTF-8.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float) and not math.isnan(value):
        return f"{value:.0f}" if value.is_integer() else str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, dict | list):
        return as_cell(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, datetime.datetime) and value is not pd.NaT:
        return value.isoformat(" ")
    return "" if pd.isna(value) is True else str(value)


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names with none empty and none twice: "column 2", "text (2)"."""
    unique: dict[str, None] = {}
    copies = Counter[str]()
    for position, given in enumerate(names, 1):
        name = stem = given.strip() or f"column {position}"
        while name in unique:
            copies[stem] += 1
            name = f"{stem} ({copies[stem] + 1})"
        unique[name] = None
    return list(unique)


def text_frame(names: list[str], columns: Iterable[Iterable[Any]], index: Sequence) -> pd.DataFrame:
    arrays = [pd.array(list(map(as_cell, column)), dtype=TEXT) for column in columns]
    return pd.DataFrame(dict(zip(names, arrays, strict=True)), pd.Index(index), copy=False)


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame as if it had been read from a file. An index of row numbers is kept."""
    check_size("The DataFrame", rows=len(frame), columns=frame.shape[1])
    numbered = frame.index.is_unique and pd.api.types.is_integer_dtype(frame.index)
    index = frame.index if numbered else range(len(frame))
    columns = (column.tolist() for _, column in frame.items())
    return text_frame(unique_names(map(as_cell, frame.columns)), columns, index)
