"""Finding the table in a file as people save it: its separator, its sheet and its header row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from charcnn.data.cells import Row, as_cell
from charcnn.data.columns import role
from charcnn.data.labels import NUMBER, label_key

NO_SEPARATOR = "\x1f"  # for one text a line: a character that no text has
HEADER_WITHIN = 20  # rows from the top


def find_dialect(lines: list[str], extension: str) -> dict[str, Any]:
    """csv.reader's options. csv.Sniffer is no help here: prose is full of commas and quotes."""
    usual = "," if extension == ".csv" else "\t"
    dialects: list[dict[str, Any]] = []
    for separator in dict.fromkeys([usual, *",;\t|"]):
        rows = [row for row in csv.reader(lines, delimiter=separator) if len(row) > 1]
        padded = sum(row[1].startswith(" ") for row in rows) > len(rows) / 2
        dialects.append({"delimiter": separator, "skipinitialspace": padded})
    dialects.append({"delimiter": NO_SEPARATOR})
    return max(dialects, key=lambda dialect: _fit(lines, dialect))


def _fit(lines: list[str], dialect: dict[str, Any]) -> tuple[int, float]:
    """Familiar column names decide; failing those, how many rows are equally wide."""
    rows = [row for row in csv.reader(lines, **dialect) if _reach(row)]
    if not rows:
        return 0, 0
    if dialect["delimiter"] == NO_SEPARATOR:
        return _familiar(rows[0]), 0.7
    width, count = Counter(map(len, rows)).most_common(1)[0]
    familiar = max((_familiar(row) for row in rows[:HEADER_WITHIN] if len(row) > 1), default=0)
    # Commas with a space after them, and no header to vouch for them, are prose.
    vouched = familiar or count == len(rows) and all(map(str.isidentifier, rows[0]))
    if dialect["skipinitialspace"] and not vouched:
        return 0, 0
    return familiar, count / len(rows) if width > 1 else 0


def likeliest_sheets(grids: dict[str, list[list[Any]]]) -> list[str]:
    """The sheets that look most like a table of texts, as opposed to notes or nothing."""

    def likeness(grid: list[list[Any]]) -> tuple[int, bool, bool]:
        top = [[as_cell(value) for value in row] for row in grid[:HEADER_WITHIN]]
        wide = sum(_filled(row) > 1 for row in top)
        return min(max(map(_familiar, top), default=0), 2), wide > 2, bool(grid)

    scores = {name: likeness(grid) for name, grid in grids.items()}
    return [name for name, score in scores.items() if score == max(scores.values())]


def split_header(rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """The column names, which are blank if the file has none, and the rows below them."""
    head = list(islice(rows, 1000))
    grid = [cells for _, cells in head]
    if not any(map(_reach, grid)):
        return [], iter([])
    top = _top(grid)
    if _is_data(grid[top], grid[top + 1 :]):
        # With no header to mark the top of the table, a short row above may be data too.
        return [""] * len(grid[top]), _without_blank_ends(chain(head, rows))
    return grid[top], _without_blank_ends(chain(head[top + 1 :], rows), head[top][0] + 1)


def _top(grid: list[list[str]]) -> int:
    """Where the table starts, below any title, export details or row of group names."""
    usual = Counter(filter(None, map(_reach, reversed(grid)))).most_common(1)[0][0]
    top = next(i for i, row in enumerate(grid) if _reach(row) >= usual)
    in_data = False
    for i, row in enumerate(grid[:HEADER_WITHIN]):
        names = sum(_familiar([cell]) > 0 for cell in row)
        if not _reach(row) or in_data and names < 2:
            continue
        above = _filled(grid[i - 1]) if i else 0
        if _recurs(row, grid[i + 1 :]):
            in_data = True
        elif _familiar(row) > _familiar(grid[top]):  # more like a header, and set off from above
            top = i if names > 1 or above < _filled(row) else top
        elif i > top and not above and _familiar(grid[top]) < 2 and grid[i + 1 :]:
            top = i if _recurs(grid[i + 1], grid[i + 2 :]) else top  # a gap, this row, then data
    return top


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    numbers = [str(i) for i in range(len(row))]
    if _familiar(row) > 1 or row in (numbers, ["", *numbers[:-1]]):  # pandas' default names
        return False
    if _recurs(row, below):
        return True
    if len(row) == 1:  # a header is one word, and a usual one unless the texts are longer
        longer = all(" " in other[0] for other in below[:5] if other)
        return not (row[0].isascii() and row[0].isidentifier() and (role(row[0]) or longer))
    sentence = re.compile(r"\S+ \S+ .*[.!]$")
    return not _familiar(row) and any(NUMBER.fullmatch(c) or sentence.match(c) for c in row)


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row reads as data: a cell, and any that looks like a name, comes again below."""

    def keys(cells: list[str]) -> set[tuple[int, str]]:
        return {(x, label_key(cell[:50])) for x, cell in enumerate(cells) if cell.strip()}

    own = keys(row)
    # A repeat of the whole row proves nothing: files joined end to end repeat their header.
    again = own & set().union(*(other for other in map(keys, below[:300]) if other != own))
    return bool(again) and not _familiar([row[x] for x, _ in own - again])


def _without_blank_ends(rows: Iterable[Row], expected: int | None = None) -> Iterator[Row]:
    """Blank rows inside a table stay, so that results line up with the user's own sheet."""
    for number, cells in rows:
        if len(cells) == 1 or any(map(str.strip, cells)):  # a lone cell may be an empty text
            if expected and number > expected:
                yield from ((blank, []) for blank in range(expected, number))
            yield number, cells
            expected = number + 1


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _reach(row: list[str]) -> int:
    """How many columns a row spans, up to its last filled cell."""
    return max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)


def _familiar(row: list[str]) -> int:
    """How much a row reads like a header: "text" and "label" count 2, other usual names 1."""
    return sum(found.certainty - 1 for found in map(role, row) if found)
