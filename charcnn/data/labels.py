"""Labels as people type them: "Spam", "spam " and "SPAM" are one class."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from charcnn.errors import UserError

MAX_CLASSES = 1000
NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def label_key(label: str) -> str:
    """A label without its case, letter width and surplus spaces. "x²" and "x2" stay apart."""
    key = re.sub("[\uff00-\uffef]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), label)
    key = re.sub("[\u200b\ufeff]", "", unicodedata.normalize("NFC", key.casefold()))
    key = " ".join(key.split())
    key = re.sub(r"^(-?\d+)\.0+$", r"\1", key)  # pandas writes 1 as 1.0 in a column with gaps
    return re.sub(r"(?<=\w)\.$", "", key)  # a phone's keyboard adds the full stop


def single_label(cell: str) -> str:
    """A cell's label, which annotation tools often put in a list."""
    labels: object = None
    if cell.startswith("[") and len(cell) < 10_000:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            labels = ast.literal_eval(cell)
    if not isinstance(labels, list):
        return cell
    if len(labels) > 1:
        raise UserError(f"One label a text is supported, but a row has {cell:.60}: keep one.")
    return "".join(map(str, labels))


def class_names(labels: Iterable[str]) -> list[str]:
    """One name for each class, in its commonest spelling. Numbers sort by their value."""
    names: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        names.setdefault(label_key(label), " ".join(unicodedata.normalize("NFC", label).split()))
    return sorted(names.values(), key=_order)


def learnable_classes(labels: Sequence[str], column: str) -> list[str]:
    """The class names, if a classifier can be trained to tell them apart."""
    count = len(set(labels))
    # Spellings merge, but not a million of them into a thousand.
    names = class_names(labels) if count < 20 * MAX_CLASSES else []
    count = len(names) or count
    if count == 1:
        raise UserError(
            f"There is only one class, {listed(names)}, in the column {column!r}: "
            "add rows with another label, or name the right column with --label."
        )
    if len(labels) >= 5 and count > 0.9 * len(labels):
        raise UserError(
            f"The column {column!r} has {count:,} different values in {len(labels):,} rows, so it "
            "holds unique ids and not classes: name the column of labels with --label."
        )
    if count > MAX_CLASSES:
        raise UserError(
            f"The column {column!r} has {count:,} classes, over the limit of {MAX_CLASSES:,}: "
            "merge some, or name the right column with --label."
        )
    return names


def _order(name: str) -> tuple[float, str]:
    number = NUMBER.match(name)
    return float(number[0]) if number else float("inf"), name.casefold()


def respell(labels: Sequence[str], names: Sequence[str], where: str, whose: str) -> list[str]:
    """Each label as `names` spells it. `where` and `whose` name the two sides in the error."""
    by_key = {label_key(name): name for name in names}
    spelling = {label: by_key.get(label_key(label), "") for label in dict.fromkeys(labels)}
    if unknown := [label for label, name in spelling.items() if not name]:
        noun = "labels" if unknown[1:] else "label"
        raise UserError(
            f"{where} has the {noun} {listed(unknown)}, which {whose} lacks: "
            f"remove those rows or relabel them as one of {listed(names)}."
        )
    return [spelling[label] for label in labels]


def listed(names: Iterable[str], most: int = 8) -> str:
    """Names in quotes for a message, cut short where they are many or long."""
    names = list(names)
    shown = ", ".join(repr(name if len(name) <= 40 else f"{name:.40}…") for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
