"""Where the table lies in a file as people save it, and the options that overrule each rule."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee, zip_longest
from statistics import median_high
from typing import Any

from charcnn.data.columns import Columns, is_class_like, is_wordy, role
from charcnn.data.labels import label_key, listed
from charcnn.errors import UserError

NO_SEPARATOR = "\x1f"  # for one text a line: a character that no text has
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "none": NO_SEPARATOR}
SEP_LINE = re.compile(r'"?sep=(.?)"?\s*')  # how a file tells Excel its separator
Grid = list[list[str]]


@dataclass
class Reading:
    """The options that say how a table is read. The last two come from a model."""

    text: Sequence[str] | None = None
    label: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    no_header: bool = False
    sep: str | None = None
    charset: str | None = None
    preferred: Columns | None = None  # read where the table has them and none are named
    classes: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.text = [self.text] if isinstance(self.text, str) else list(map(str, self.text or ()))
        if isinstance(self.label, list | tuple):
            raise UserError("One label a text is supported: name one column of labels.")
        self.label = None if self.label is None else str(self.label)
        if self.header_row is not None and (self.no_header or self.header_row < 1):
            raise UserError("Give --header-row a row from 1, or give --no-header, but not both.")
        self.sep = self.sep and SEPARATORS.get(self.sep.lower(), self.sep.replace("\\t", "\t"))
        if self.sep and (len(self.sep) > 1 or self.sep in '"\r\n'):
            raise UserError(f"Give --sep one character, or one of {listed(SEPARATORS)}.")
        try:
            "".encode(self.charset or "utf-8")
        except (LookupError, ValueError):
            raise UserError("Give --charset a known name, such as utf-8 or cp1252.") from None


def filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in row if cell.strip()]


def familiarity(row: Sequence[str]) -> int:
    """How much a row reads like a header: "text" and "label" count 2, other usual names 1."""
    return sum(max(role(cell)[1] - 1, 0) for cell in row)


def find_header(grid: Grid, reading: Reading) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""
    asked = {label_key(n) for n in [*(reading.text or ()), reading.label] if n and not n.isdigit()}

    def is_asked_for(i: int) -> bool:
        return bool(asked) and asked <= set(map(label_key, grid[i]))

    def is_header(i: int) -> bool:
        return is_asked_for(i) or not _is_data(grid[i], grid[i + 1 :], reading.classes)

    if end := reading.header_row:  # of a header of several rows, any may have the names asked for
        return next(filter(is_asked_for, reversed(range(min(end, len(grid))))), end - 1), end
    rows = [i for i, row in enumerate(grid) if filled(row) and not SEP_LINE.fullmatch(row[0])]
    if not rows or reading.no_header:
        return None, min(rows, default=0)
    top = _below_title(grid, rows)
    if is_header(top):
        return top, top + 1
    if top - 1 in rows and (
        is_asked_for(top - 1) or filled(grid[top - 1])[1:] and is_header(top - 1)
    ):
        return top - 1, top  # no title after all, but a header with many blank cells
    while top - 1 in rows:  # texts that lack a label
        top -= 1
    return None, top


def _below_title(grid: Grid, rows: list[int]) -> int:
    """A title ends short of the table's last column, and is half as wide or has a gap below."""
    ends = {i: max(x for x, cell in enumerate(grid[i]) if cell.strip()) for i in rows}
    end, width = median_high(ends.values()), median_high(len(filled(grid[i])) for i in rows)
    full = next(i for i in rows if ends[i] >= end)
    if full - 1 not in ends:
        return full
    return next(i for i in rows if i == full or len(filled(grid[i])) > width / 2)


def _is_data(row: list[str], below: Grid, classes: Sequence[str]) -> bool:
    """Whether a row's label comes again below it, or is one of the classes already known."""
    below = [other for other in below if other != row]  # joined files repeat their header
    if max(len(filled(other)) for other in [row, *below]) == 1:
        # One text a line has no label to go by: its header is a usual name or a lone word.
        name, longer = filled(row)[0].strip(), sum(" " in "".join(other) for other in below)
        return not (role(name)[1] > 1 or name.isidentifier() and longer > len(below) / 2)
    if filled(row) == [str(i) for i in range(len(filled(row)))]:  # pandas' default names
        return False
    known = set(map(label_key, classes))
    votes = []  # of the columns that could hold labels
    for cell, *column in zip_longest(row, *below, fillvalue=""):
        if not cell.strip() or not (column := filled(column)):
            continue
        if is_wordy([cell]) and not is_wordy(column):  # a name above numbers
            votes.append(False)
        elif label_key(cell[:50]) in {label_key(other[:50]) for other in set(column)}:
            votes.append(True)
        elif role(cell) in (("text", 2), ("text", 3), ("label", 3)):
            return False
        elif known >= {label_key(cell), label_key(column[0])}:
            votes.append(True)
        elif is_class_like(column):
            votes.append(False)
    return any(votes) and sum(votes) >= len(votes) / 2


def odd_top_rows(labels: list[str]) -> int:
    """How many rows at the top look like more header: their labels alone never come again."""
    counts = Counter(labels)
    for top in range(min(10, len(labels) - 4), 0, -1):
        own = Counter(labels[:top])
        rest = [count for label, count in counts.items() if label not in own]
        apart = counts[labels[top - 1]] == 1 and all(counts[label] == own[label] for label in own)
        if apart and len(rest) > 1 and rest.count(1) <= len(labels) / 20:
            return top
    return 0


def find_dialect(lines: list[str], sep: str | None) -> dict[str, Any]:
    """csv.reader's options. csv.Sniffer is no help here: prose is full of commas and quotes."""
    stated = SEP_LINE.match(lines[0]) if lines else None
    sep = sep or (stated[1] if stated else None)
    fits = {option: _fit(lines, option) for option in sep or SEPARATORS.values()}
    best = [option for option in fits if fits[option] == max(fits.values())]
    if len(best) > 1 and "\t" not in best:  # no text has a tab by chance
        raise UserError(f"Cells may be separated by any of {listed(best)}: name one with --sep.")
    sep = "\t" if "\t" in best else best[0]
    return {"delimiter": sep, "skipinitialspace": _is_padded(lines, sep)}


def _is_padded(lines: list[str], sep: str) -> bool:
    rows = [row for row in csv.reader(lines, delimiter=sep) if len(row) > 1]
    return sum(row[1].startswith(" ") for row in rows) > len(rows) / 2


def _fit(lines: list[str], sep: str) -> tuple[int, float, bool]:
    """Familiar column names decide; failing those, how many rows are equally wide."""
    padded = _is_padded(lines, sep)
    rows = list(filter(filled, csv.reader(lines, delimiter=sep, skipinitialspace=padded))) or [[]]
    if sep == NO_SEPARATOR:  # "text" heads a lone column, but "Reviews" may be a table's title
        return 2 if familiarity(rows[0]) > 1 else 0, 0.7, False
    width, count = Counter(map(len, rows)).most_common(1)[0]
    familiar = max((familiarity(row) for row in rows[:20] if len(row) > 1), default=0)
    # Commas with a space after them are prose, unless a header or labels vouch for them.
    labelled = any(1 < len(set(cells)) <= len(rows) / 3 for cells in zip(*rows, strict=False))
    vouched = count == len(rows) and (labelled or all(map(str.isidentifier, rows[0])))
    if familiar < 2 and (width < 2 or padded and not vouched):
        return 0, 0, False
    return familiar, count / len(rows), not padded


def records(lines: Iterable[str], dialect: dict[str, Any]) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's cells, and the lines that it stands on."""
    lines, copies = tee(lines)
    reader, done = csv.reader(lines, strict=True, **dialect), 0
    for cells in reader:
        yield cells, list(islice(copies, reader.line_num - done))
        done = reader.line_num


def quotes_enclose(lines: Iterable[str], dialect: dict[str, Any], spanning: bool) -> bool:
    """False if a quote is left open or, unless `spanning`, swallows what look like whole rows."""
    try:
        for cells, own in records(lines, dialect):
            if own[1:] and not spanning:
                widths = {line.count(dialect["delimiter"]) + 1 for line in filled(own)}
                if widths == {len(cells)}:
                    return False
    except csv.Error:
        return False
    return True
