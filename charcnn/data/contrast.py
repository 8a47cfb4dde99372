"""How one row of a table compares with the columns under it. A header stands out; data does not."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from charcnn.data.labels import label_key

COLUMNS = 12  # the first so many are evidence enough
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")  # Chinese and Japanese: no spaces
_PROMPT = re.compile(r"[?:]( \(.*\))?$")  # how a form's questions end
_NAME = re.compile(r"[^\W\d]([^!,]*[^!,.])?|\w+\.")  # no number and no sentence


@dataclass
class Contrast:
    """Each flag is true if it holds for some cell of the row."""

    known_class: bool = False  # above a few labels, one of them
    new_class: bool = False  # above labels that mostly recur, a value that never does
    lower_case: bool = False  # above labels in lower case, a cell that is too
    other_case: bool = False  # or one that is not
    same_number: bool = False  # above numbers or dates, another
    no_number: bool = False  # or a cell that is none
    prompt: bool = False  # a question above answers
    wordy: bool = False  # a cell that is neither that nor short enough for a name
    dwarfed: float = 0.0  # the share of cells under its longest that have twice the words


def contrast(
    row: list[str], below: Sequence[list[str]], above: Sequence[list[str]] = ()
) -> Contrast:
    seen, most = Contrast(), max(map(words, row), default=0)
    for x, cell in enumerate(cell.strip() for cell in row[:COLUMNS]):
        if not cell or len(column := _column(below, x)) < 2:
            continue
        if all(other[0].isdigit() for other in column):
            seen.same_number |= cell[0].isdigit()
            seen.no_number |= not cell[0].isdigit()
        counts, key = Counter(label_key(other[:50]) for other in column), label_key(cell[:50])
        if len(counts) <= len(column) / 2:
            seen.known_class |= counts[key] > 1
            if list(counts.values()).count(1) < 0.1 * len(column):
                seen.new_class |= key not in {*counts, *map(label_key, _column(above, x))}
            if fmean(map(str.islower, column)) > 0.8:
                seen.lower_case |= cell.islower()
                seen.other_case |= not cell.islower()
        if _PROMPT.search(cell) and fmean(c[-1] == cell[-1] for c in column) < 0.3:
            seen.prompt = True
        elif words(cell) > 3 or not _NAME.fullmatch(cell):
            seen.wordy = True
        if words(cell) == most:
            seen.dwarfed = max(seen.dwarfed, fmean(words(c) >= 2 * most for c in column))
    return seen


def words(cell: str) -> int:
    return len(_WORD.findall(cell[:200]))


def _column(rows: Sequence[list[str]], x: int) -> list[str]:
    return [cell for row in rows if len(row) > x and (cell := row[x].strip())]
