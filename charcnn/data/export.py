"""Writing a table that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd

from charcnn import paths
from charcnn.data.cells import TEXT
from charcnn.errors import UserError

EXTENSIONS = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
_FORMULA = "[\t\r]|[\\s\x00-\x1f\xa0\ufeff]*[-=+@－＝＋＠]"
_NUMBER = r"[-+]?(\d+([.,]\d+)*|\.\d+)([eE][-+]?\d+)?%?|-"


def write_table(table: pd.DataFrame | Iterable[pd.DataFrame], to: str | Path | IO[Any]) -> None:
    """Write a table, or its chunks as they come, to a file or as CSV to a stream.

    A file's extension sets its format, and the file appears whole or not at all.
    """
    chunks = iter([table] if isinstance(table, pd.DataFrame) else table)
    if not isinstance(to, str | Path):
        _write_delimited(chunks, to, ",")
        return
    path = Path(to).expanduser()
    if (kind := path.suffix.lower()) not in EXTENSIONS:
        raise UserError(f"Cannot write {path.name!r}: end its name in {', '.join(EXTENSIONS)}.")
    try:
        with paths.atomic_write(path) as draft, draft.open("xb") as file:
            if kind == ".xlsx":
                _write_excel(chunks, file)
            elif kind == ".parquet":
                pd.concat(chunks).to_parquet(file, index=False)
            elif kind == ".jsonl":
                for chunk in chunks:
                    lines = chunk.to_json(orient="records", lines=True, force_ascii=False)
                    file.write(lines.encode())
            else:
                _write_delimited(chunks, file, "\t" if kind == ".tsv" else ",")
    except OSError as error:
        raise UserError(
            f"Cannot write {str(path)!r} ({error.strerror}): close it if it is open, "
            "or choose another place."
        ) from error


def _write_delimited(chunks: Iterator[pd.DataFrame], stream: IO[Any], separator: str) -> None:
    for number, chunk in enumerate(chunks):
        lines = chunk.apply(_defused).to_csv(
            sep=separator,
            header=number == 0 and _defused(chunk.columns.to_series().astype(TEXT)).tolist(),
            index=False,
            quoting=csv.QUOTE_NONNUMERIC,  # a spreadsheet may also split at semicolons and tabs
            lineterminator="\n",
        )
        # Without a byte-order mark, Excel misreads accents.
        encoding = "utf-8" if number else "utf-8-sig"
        stream.write(lines if isinstance(stream, io.TextIOBase) else lines.encode(encoding))


def _defused(column: pd.Series) -> pd.Series:
    """An apostrophe goes before each cell that a spreadsheet would run as a formula."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    cells = column.astype(TEXT).fillna("")
    formula = cells.str.match(f"(?:{_FORMULA})") & ~cells.str.fullmatch(f"(?:{_NUMBER})")
    return cells.mask(formula, "'" + cells)


def _write_excel(chunks: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    """A workbook marks its cells as text, so they need no apostrophe."""
    from xlsxwriter import Workbook

    with Workbook(file, {"constant_memory": True}) as book:
        sheet, first = book.add_worksheet(), next(chunks)
        rows = (row for chunk in chain([first], chunks) for row in chunk.itertuples(False, None))
        for y, row in enumerate(chain([first.columns], rows)):
            for x, value in enumerate(row):
                if pd.isna(value) or value == "":
                    continue
                number = isinstance(value, int | float)
                if (
                    sheet.write_number(y, x, value)
                    if number
                    else sheet.write_string(y, x, str(value))
                ):
                    raise UserError(
                        f"Row {y + 1:,} does not fit a workbook, which ends at 1,048,576 rows and "
                        "32,767 characters a cell: write a .csv file instead."
                    )
