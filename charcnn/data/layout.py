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
        padded = bool(rows) and all(row[1].startswith(" ") for row in rows[-5:])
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
    # A comma with a space after it on every line, and no header to vouch for it, is prose.
    if not familiar and dialect["skipinitialspace"] and not rows[0][-1].isidentifier():
        return 0, 0
    return familiar, count / len(rows) if width > 1 else 0


def likeliest_sheets(grids: dict[str, list[list[Any]]]) -> list[str]:
    """The sheets that look most like a table of texts, as opposed to notes or nothing."""

    def likeness(grid: list[list[Any]]) -> tuple[int, bool, bool]:
        top = [[as_cell(value) for value in row] for row in grid[:HEADER_WITHIN]]
        wide = sum(sum(map(bool, row)) > 1 for row in top)
        return min(max(map(_familiar, top), default=0), 2), wide > 2, bool(grid)

    scores = {name: likeness(grid) for name, grid in grids.items()}
    return [name for name, score in scores.items() if score == max(scores.values())]


def split_header(rows: Iterator[Row]) -> tuple[list[str], Iterator[Row]]:
    """The column names, which are blank if the file has none, and the rows below them."""
    head = list(islice(rows, 1000))
    filled = [cells for _, cells in head if _reach(cells)]
    if not filled:
        return [], iter([])
    first = _first_row(filled)
    at = next(i for i, (_, cells) in enumerate(head) if cells is filled[first])
    if _is_data(filled[first], filled[first + 1 :]):
        # With no header to mark the top of the table, a short row there may be data too.
        at = next(i for i, (_, cells) in enumerate(head) if _reach(cells))
        return [""] * len(filled[first]), _without_blank_end(chain(head[at:], rows))
    return filled[first], _without_blank_end(chain(head[at + 1 :], rows))


def _first_row(rows: list[list[str]]) -> int:
    """Where the table starts, below any title, export details or row of group names."""
    reach = Counter(map(_reach, reversed(rows))).most_common(1)[0][0]
    first = next(i for i, row in enumerate(rows) if _reach(row) >= reach)

    def familiar(i: int) -> int:
        # A label such as "review" looks like a column's name, but it comes again further down.
        return 0 if _recurs(rows[i], rows[i + 1 :]) else _familiar(rows[i])

    best = max(range(min(len(rows), HEADER_WITHIN)), key=familiar)
    return best if familiar(best) > max(familiar(first), 1) else first


def _is_data(row: list[str], below: list[list[str]]) -> bool:
    if _familiar(row) > 1 or row == [str(i) for i in range(len(row))]:  # pandas' default names
        return False
    if _recurs(row, below):
        return True
    if len(row) == 1:
        lone_word = row[0].isascii() and row[0].isidentifier()
        return not (role(row[0]) or lone_word and all(" " in other[0] for other in below[:5]))
    sentence = re.compile(r"\S+ \S+ .*[.!]$")
    return not _familiar(row) and any(NUMBER.fullmatch(c) or sentence.match(c) for c in row)


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Whether a cell comes again in its column, other than in a repeat of the whole row."""
    keys = [label_key(cell[:50]) for cell in row]
    others = (other for other in below[:300] if other != row)
    pairs = (pair for other in others for pair in zip(keys, other, strict=False))
    return _familiar(row) < 3 and any(key and key == label_key(cell[:50]) for key, cell in pairs)


def _without_blank_end(rows: Iterable[Row]) -> Iterator[Row]:
    """Blank rows inside a table stay, so that results line up with the user's own sheet."""
    blank = range(0)
    for number, cells in rows:
        if any(map(str.strip, cells)):
            if blank:
                yield from ((n, []) for n in blank)
                blank = range(0)
            yield number, cells
        else:
            blank = range(blank.start if blank else number, number + 1)


def _reach(row: list[str]) -> int:
    """How many columns a row spans, up to its last filled cell."""
    return max((i for i, cell in enumerate(row, 1) if cell.strip()), default=0)


def _familiar(row: list[str]) -> int:
    """How much a row reads like a header: "text" and "label" count 2, other usual names 1."""
    return sum(found.certainty - 1 for found in map(role, row) if found)
