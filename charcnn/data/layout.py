"""Finding the table in a file as people save it: its separator and its sheet."""

import csv
from collections import Counter
from typing import Any

from charcnn.data.cells import as_cell, filled, reach
from charcnn.data.columns import familiarity
from charcnn.data.header import WITHIN

NO_SEPARATOR = "\x1f"  # for one text a line: a character that no text has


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
    rows = [row for row in csv.reader(lines, **dialect) if reach(row)]
    if not rows:
        return 0, 0
    if dialect["delimiter"] == NO_SEPARATOR:
        return familiarity(rows[0]), 0.7
    width, count = Counter(map(len, rows)).most_common(1)[0]
    familiar = max((familiarity(row) for row in rows[:WITHIN] if len(row) > 1), default=0)
    # Commas with a space after them are prose, unless a header or labels vouch for them.
    labelled = any(1 < len(set(cells)) <= len(rows) / 3 for cells in zip(*rows, strict=False))
    vouched = familiar or count == len(rows) and (labelled or all(map(str.isidentifier, rows[0])))
    if dialect["skipinitialspace"] and not vouched:
        return 0, 0
    return familiar, count / len(rows) if width > 1 else 0


def likeliest_sheets(grids: dict[str, list[list[Any]]]) -> list[str]:
    """The sheets that look most like a table of texts, as opposed to notes or nothing."""

    def likeness(grid: list[list[Any]]) -> tuple[int, bool, bool]:
        top = [[as_cell(value) for value in row] for row in grid[:WITHIN]]
        wide = sum(filled(row) > 1 for row in top)
        return min(max(map(familiarity, top), default=0), 2), wide > 2, bool(grid)

    scores = {name: likeness(grid) for name, grid in grids.items()}
    return [name for name, score in scores.items() if score == max(scores.values())]
