"""A workbook as the archive of XML files that it is.

Columns are added by editing one sheet's XML and copying all else. A library that loads and saves
the workbook would drop the results of its formulas, and most of its charts and pictures.
"""

import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from charcnn.errors import UserError

# The groups are the namespace's prefix, the attributes and the content.
_ROW = re.compile(r"<(\w+:|)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(r"<(\w+:|)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_FILLED = re.compile(rb"""\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>\s*<(?!/)""")
_PLACE = re.compile(r"""\br=["'](\w+)""")
_MERGED = re.compile(r'mergeCell ref="\w+:(\w+)"')


def extent(file: IO[bytes], sheet: str) -> tuple[int, int, int]:
    """The rows and columns that a sheet spans and its filled cells, with no memory for the gaps."""
    archive = zipfile.ZipFile(file) if zipfile.is_zipfile(file) else None
    height = width = count = 0
    if archive and (part := _part_of(archive, sheet)):
        with archive.open(part) as xml:
            while block := xml.read(1 << 22):
                places = _FILLED.findall(block)
                columns = {letters.decode() for letters, _ in places}
                height = max([height, *(int(row) for _, row in places)])
                width = max([width, *(xl_cell_to_rowcol(f"{x}1")[1] + 1 for x in columns)])
                count += len(places)
    return height, width, count


def add_cells(
    source: IO[bytes], to: IO[bytes], sheet: str, added: Mapping[int, Sequence[Any]]
) -> None:
    """Copy a workbook, with more cells to the right of some rows of one sheet."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED) as new:
        part = _part_of(old, sheet)
        if part is None:
            raise UserError("That file is no .xlsx workbook inside: save it as one first.")
        for name in old.namelist():
            if name == part:
                new.writestr(name, _with_cells(old.read(name).decode(), added))
                continue
            with old.open(name) as original, new.open(name, "w") as copy:
                shutil.copyfileobj(original, copy)


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The name of a sheet's XML file. Other kinds of workbook have none."""
    book, links = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
    if not {book, links} <= set(archive.namelist()):
        return None
    targets = {x.get("Id"): x.get("Target", "") for x in ElementTree.XML(archive.read(links))}
    for entry in ElementTree.XML(archive.read(book)).iterfind(".//{*}sheet"):
        for key, link in entry.items():
            if entry.get("name") == sheet and key.endswith("}id"):
                return posixpath.normpath(posixpath.join("/xl", targets[link])).lstrip("/")
    return None


def _with_cells(xml: str, added: Mapping[int, Sequence[Any]]) -> str:
    # The new columns start beyond every value, formula and merged cell of the table's rows.
    top = min(added)
    used = {x for row in _ROW.finditer(xml) for x, cell in _cells(row) if cell[3]}
    used |= {x for y, x in map(xl_cell_to_rowcol, _MERGED.findall(xml)) if y + 1 >= top}
    left, number = max(used, default=-1) + 1, 0
    right = left + len(added[top]) - 1

    def extended(row: re.Match[str]) -> str:
        nonlocal number
        place = _PLACE.search(row[2])
        number = int(place[1]) if place else number + 1
        if number not in added:
            return row[0]
        prefix, cells = row[1], list(_cells(row))
        new = (_cell(prefix, number, x, value) for x, value in enumerate(added[number], left))
        before = (cell[0] for x, cell in cells if x < left)
        after = (cell[0] for x, cell in cells if x > right)  # empty, but with a format
        attributes = re.sub(r'\sspans="[^"]*"', "", row[2])
        return f"<{prefix}row{attributes}>{''.join([*before, *new, *after])}</{prefix}row>"

    def widened(dimension: re.Match[str]) -> str:
        y, x = xl_cell_to_rowcol(dimension[2])
        return f'dimension ref="{dimension[1] or "A1:"}{xl_rowcol_to_cell(y, max(x, right))}"'

    return re.sub(r'dimension ref="(\w+:)?(\w+)"', widened, _ROW.sub(extended, xml), count=1)


def _cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """A row's cells with their columns from 0. One with no address follows the one before."""
    x = -1
    for cell in _CELL.finditer(row[3] or ""):
        place = _PLACE.search(cell[2])
        x = xl_cell_to_rowcol(place[1])[1] if place else x + 1
        yield x, cell


def _cell(prefix: str, number: int, x: int, value: str | float | None) -> str:
    if value is None:
        return ""
    start = f'<{prefix}c r="{xl_rowcol_to_cell(number - 1, x)}"'
    if not isinstance(value, str):
        return f"{start}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    # An inline string is text, whatever it starts with. XML cannot hold control characters.
    text = re.sub("[\0-\x1f\ufffe\uffff]", lambda c: f"_x{ord(c[0]):04X}_", escape(value))
    inline = f"<{prefix}is><{prefix}t>{text}</{prefix}t></{prefix}is>"
    return f'{start} t="inlineStr">{inline}</{prefix}c>'
