"""The one module that reads users' files. Every cell comes back as text, so "NA" and "007" last."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from charcnn.data import layout
from charcnn.data.cells import Row, as_cell, check_size, frames
from charcnn.data.header import split_header
from charcnn.data.labels import listed
from charcnn.errors import UserError

EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".jsonl", ".ndjson", ".json")
PARQUET = (".parquet", ".pq")
COMPRESSED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
    ".zip": lambda path: zipfile.Path(path, _only_member(path)).open("rb"),
}
_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, CalamineError)

csv.field_size_limit(2**31 - 1)


def read_table(
    path: str | Path, sheet: str | None = None, named: Sequence[str] = ()
) -> pd.DataFrame:
    """A file's table, indexed by the row numbers that its owner sees in a spreadsheet.

    Columns that the user has `named` show which row is the header.
    """
    return pd.concat(read_chunks(path, sheet, named))


def read_chunks(
    path: str | Path, sheet: str | None = None, named: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """The same table, some thousands of rows at a time."""
    path = Path(path).expanduser()
    with _explained(path):
        kind = _kind(path)
        check_size(path.name, size=_unpacked_size(path))
        if kind in JSON:
            yield from frames(path.name, *_json(path))
        elif kind in PARQUET:
            yield from frames(path.name, *_parquet(path))
        else:
            rows = _excel(path, sheet) if kind in EXCEL else _delimited(path, kind)
            yield from frames(path.name, *split_header(path.name, rows, named))


def sheet_names(path: str | Path) -> list[str]:
    """A workbook's sheets. Other kinds of file have none."""
    path = Path(path).expanduser()
    with _explained(path):
        return _workbook(path).sheet_names if _kind(path) in EXCEL else []


def read_lines(path: Path) -> list[str]:
    with _explained(path), _open_text(path) as file:
        return [line.strip() for line in file if line.strip()]


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise UserError(f"There is no file {str(path)!r}: check its name and folder.") from error
    except UnicodeError as error:
        raise UserError(
            f"{path.name} is not Unicode text, and guessing its encoding could garble it: "
            "save it as 'CSV UTF-8' or as an Excel workbook."
        ) from error
    except (OSError, pa.ArrowException, *_DAMAGED) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise UserError(f"{path.name} cannot be read ({cause}): save a fresh copy.") from error


def _kind(path: Path) -> str:
    """The extension under the compression's own."""
    if path.suffix.lower() in COMPRESSED:
        path = Path(_only_member(path) if path.suffix.lower() == ".zip" else path.stem)
    if path.suffix.lower() in (".pdf", ".doc", ".docx", ".numbers", ".tar", ".tgz", ".7z", ".rar"):
        raise UserError(f"{path.name} is no table: give CSV, TSV, Excel, JSON Lines or Parquet.")
    return path.suffix.lower()


def _only_member(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise UserError(f"{path.name} holds {len(names)} files: unpack it and give one of them.")
    return names[0]


def _open(path: Path) -> IO[bytes]:
    unpack = COMPRESSED.get(path.suffix.lower())
    return unpack(path) if unpack else path.open("rb")


def _open_text(path: Path) -> IO[str]:
    with _open(path) as file:
        encoding = json.detect_encoding(file.read(4))  # UTF-8, -16 or -32, by byte-order mark
    return io.TextIOWrapper(_open(path), encoding, newline="")


def _seekable(path: Path) -> IO[bytes]:
    if path.suffix.lower() not in COMPRESSED:
        return _open(path)
    with _open(path) as file:
        return io.BytesIO(file.read())


def _unpacked_size(path: Path) -> int:
    if path.suffix.lower() not in COMPRESSED:
        return path.stat().st_size
    size = 0
    with _open(path) as file:
        while block := file.read(1 << 20):
            size += len(block)
            check_size(path.name, size=size)
    return size


def _delimited(path: Path, kind: str) -> Iterator[Row]:
    with _open_text(path) as file:
        dialect = layout.find_dialect(file.readlines(50_000), kind)
    if dialect["delimiter"] in ("\t", layout.NO_SEPARATOR) and not _well_quoted(path, dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # such files often have quotes as ordinary characters
    number = 0
    with _open_text(path) as file:
        try:
            for number, cells in enumerate(csv.reader(file, strict=True, **dialect), 1):
                yield number, cells
        except csv.Error as error:
            raise UserError(
                f"Row {number + 1} of {path.name} has a quotation mark that does not enclose its "
                'cell: put the whole cell in quotes, and write each quote inside it as "".'
            ) from error


def _well_quoted(path: Path, dialect: dict[str, Any]) -> bool:
    with _open_text(path) as file:
        try:
            deque(csv.reader(file, strict=True, **dialect), maxlen=0)
        except csv.Error:
            return False
    return True


def _json(path: Path) -> tuple[list[str], Iterator[Row]]:
    # A first pass finds the columns, since any record may bring a new one.
    keys = list({key: None for _, record in _records(path) for key in record})
    return keys, ((n, [as_cell(record.get(key)) for key in keys]) for n, record in _records(path))


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with _open_text(path) as file:
        array = file.read(1000).lstrip().startswith("[")
    with _open_text(path) as file:
        number = 1
        try:
            items: Any = json.load(file) if array else file
            for number, item in enumerate(items, 1):
                check_size(path.name, rows=number)
                if array or item.strip():
                    yield number, {**(item if array else json.loads(item))}
        except (json.JSONDecodeError, TypeError) as error:
            raise UserError(
                f"Line {number - 1 + getattr(error, 'lineno', 1) if array else number} of "
                f"{path.name} is not a JSON object: write each row on one line, as in "
                '{"text": "...", "label": "..."}.'
            ) from error


def _parquet(path: Path) -> tuple[list[str], Iterator[Row]]:
    def rows() -> Iterator[list[str]]:
        size = 0
        with _seekable(path) as source:
            for batch in pq.ParquetFile(source).iter_batches(1000):
                size += batch.nbytes
                check_size(path.name, size=size)
                columns = [map(as_cell, column.to_pylist()) for column in batch.columns]
                yield from map(list, zip(*columns, strict=True))

    with _seekable(path) as source:
        file = pq.ParquetFile(source)
        check_size(path.name, rows=file.metadata.num_rows)
        return file.schema_arrow.names, enumerate(rows(), 1)


def _workbook(path: Path) -> CalamineWorkbook:
    with _seekable(path) as file:
        if zipfile.is_zipfile(file):  # most workbooks are archives inside
            check_size(path.name, size=sum(m.file_size for m in zipfile.ZipFile(file).filelist))
        file.seek(0)
        return CalamineWorkbook.from_filelike(file)


def _excel(path: Path, sheet: str | None) -> Iterator[Row]:
    book = _workbook(path)
    if sheet is None:
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    elif not (names := [n for n in book.sheet_names if n.casefold() == sheet.casefold()]):
        raise UserError(
            f"{path.name} has no sheet {sheet!r}: choose one of {listed(book.sheet_names)}."
        )
    grids = {
        name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        for name in names
    }
    names = layout.likeliest_sheets(grids)
    if len(names) != 1:
        raise UserError(
            f"{path.name} has tables on the sheets {listed(names)}: choose one with --sheet."
        )
    return enumerate(([as_cell(value) for value in row] for row in grids[names[0]]), 1)
