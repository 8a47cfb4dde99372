"""Which row names a table's columns, if any does.

Familiar names decide. Failing those, a header is a row that is unlike the rows below it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from charcnn.data.cells import Row, filled, reach
from charcnn.data.columns import familiarity, role
from charcnn.data.contrast import contrast, words
from charcnn.data.labels import NUMBER, label_key, listed
from charcnn.errors import UserError

WITHIN = 20  # rows from the top
_REMARK = re.compile(r"sep=.?|# \w[\w ]*: .*")  # what programs put above an export
_SENTENCE = re.compile(r"\S+ \S+ .*[.!]$")


def split_header(
    name: str, rows: Iterator[Row], named: Sequence[str] = ()
) -> tuple[list[str], Iterator[Row]]:
    """The column names, which are blank if the file has none, and the rows below them.

    `named` are columns that the user has asked for, so a row that has them all is the header.
    """
    head = list(islice(rows, 1000))
    while head and filled(head[0][1]) == 1 and _REMARK.fullmatch(head[0][1][0]):
        del head[0]
    grid = [cells for _, cells in head]
    if not any(map(reach, grid)):
        return [], iter([])
    likely = _top(grid)
    wanted = {label_key(column) for column in named if not column.isdigit()}
    tops = [likely, *range(len(grid[:WITHIN]))] if wanted else []
    tops = [i for i in tops if wanted <= set(map(label_key, grid[i]))]
    top = tops[0] if tops else _below_details(name, head, likely)
    if not tops and _is_data(name, head[top], grid[top + 1 :]):
        # With no header to mark the top of the table, a short row above may be data too.
        return [""] * len(grid[top]), _without_blank_ends(chain(head, rows))
    return grid[top], _without_blank_ends(chain(head[top + 1 :], rows), head[top][0] + 1)


def _top(grid: list[list[str]]) -> int:
    """Where the table starts, below any title, export details or row of group names."""
    usual = Counter(filter(None, map(reach, reversed(grid)))).most_common(1)[0][0]
    top = next(i for i, row in enumerate(grid) if reach(row) >= usual)
    in_data = False
    for i, row in enumerate(grid[:WITHIN]):
        names = sum(familiarity([cell]) > 0 for cell in row)
        if not reach(row) or in_data and names < 2:
            continue
        above = filled(grid[i - 1]) if i else 0
        if _recurs(row, grid[i + 1 :]):
            in_data = True
        elif familiarity(row) > familiarity(grid[top]):  # more like a header, and set off
            top = i if names > 1 or above < filled(row) else top
        elif i > top and not above and familiarity(grid[top]) < 2 and grid[i + 1 :]:
            top = i if _recurs(grid[i + 1], grid[i + 2 :]) else top  # a gap, this row, then data
    return top


def _below_details(name: str, head: list[Row], top: int) -> int:
    """The header, where details such as "Class;7B" are as wide as the table and run into it."""
    grid = [cells for _, cells in head]
    if filled(grid[top]) < 2 or any(r and r.name == "text" for r in map(role, grid[top])):
        return top
    row, sure = top, True
    for i in range(top, min(top + WITHIN, len(grid) - 2)):
        seen = contrast(grid[i], grid[i + 1 :], grid[top + 1 : i])
        if seen.known_class:
            break  # the data has begun
        if i == top or seen.wordy or filled(grid[i]) < 2:
            continue
        details = any(map(_is_detail, grid[top:i]))
        # Below details, one sign of a header will do. Without them it could be an odd first row.
        unlike = seen.new_class + seen.no_number
        terse = seen.dwarfed > 0.8 or seen.prompt or max(map(words, grid[i])) == 1
        signs = unlike + seen.other_case + (seen.dwarfed > 0.8)
        if unlike and (terse or signs > 1):
            row, sure = i, details or signs > 2
        elif row == top and _is_detail(grid[i - 1]):
            row, sure = i, bool(unlike)
        if row == i and familiarity(grid[i]) > 1:
            return i
    if sure:
        return row
    raise UserError(
        f"It is not clear whether the header of {name} is {_shown(head[top])} or "
        f"{_shown(head[row])}: in the right one, call the column of texts 'text'."
    )


def _is_detail(row: list[str]) -> bool:
    """Whether a row reads as "Class;7B" or "Teacher:;Anna", and so cannot name columns."""
    cells = [cell.strip() for cell in row if cell.strip()]
    colons = [cell.endswith(":") for cell in cells]
    value = any(cell[0].isdigit() and words(cell) == 1 for cell in cells)
    return value or any(colons) and not all(colons)


def _is_data(name: str, first: Row, below: list[list[str]]) -> bool:
    row = first[1]
    numbers = [str(i) for i in range(len(row))]
    if familiarity(row) > 1 or row in (numbers, ["", *numbers[:-1]]):  # pandas' default names
        return False
    if _recurs(row, below):
        return True
    seen = contrast(row, below)
    if max(map(filled, [row, *below])) == 1:
        # A lone column's name is one word, and a usual one unless the texts are longer.
        word = "".join(row).strip()
        return not (word.isidentifier() and words(word) == 1 and (role(word) or seen.dwarfed > 0.5))
    if familiarity(row) or seen.no_number:
        return False
    if seen.same_number or any(NUMBER.fullmatch(c) or _SENTENCE.match(c) for c in row):
        return True
    text = max(row, key=words)
    if seen.lower_case and words(text) > 3:
        return True
    if seen.prompt or seen.dwarfed == 1 or words(text) < (3 if seen.lower_case else 4):
        return False
    if words(text) > 7:
        return True
    raise UserError(
        f"It is not clear whether {name} starts with a header or with data in {_shown(first)}: "
        "call the column of texts 'text', in that row or in a new header above it."
    )


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row reads as data: a cell, and any that looks like a name, comes again below."""

    def keys(cells: list[str]) -> set[tuple[int, str]]:
        return {(x, label_key(cell[:50])) for x, cell in enumerate(cells) if cell.strip()}

    own = keys(row)
    # A repeat of the whole row proves nothing: files joined end to end repeat their header.
    again = own & set().union(*(other for other in map(keys, below[:300]) if other != own))
    return bool(again) and not familiarity([row[x] for x, _ in own - again])


def _without_blank_ends(rows: Iterable[Row], expected: int | None = None) -> Iterator[Row]:
    """Blank rows inside a table stay, so that results line up with the user's own sheet."""
    for number, cells in rows:
        if len(cells) == 1 or any(map(str.strip, cells)):  # a lone cell may be an empty text
            if expected and number > expected:
                yield from ((blank, []) for blank in range(expected, number))
            yield number, cells
            expected = number + 1


def _shown(row: Row) -> str:
    return f"row {row[0]} ({listed(filter(str.strip, row[1]), 3)})"
