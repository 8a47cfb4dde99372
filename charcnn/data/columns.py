"""Which columns hold the text and which the label: by their names, else by what is in them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from charcnn.data.cells import TEXT, as_text
from charcnn.data.labels import MAX_CLASSES, label_key, listed
from charcnn.errors import UserError

USUAL_NAMES = {
    "text": "text content body description review sentence message comment tweet post document "
    "abstract article question answer feedback response utterance phrase sms texte texto",
    "title": "title headline subject",
    "label": "label class category target sentiment polarity topic intent rating star emotion",
    "other": "id index date time timestamp author user username",
}
_NOT_NUMERIC = r"[^\d\s.,:/+-]"
_ROLES = {name: role for role, names in USUAL_NAMES.items() for name in names.split()}


class Role(NamedTuple):
    name: str
    certainty: int  # 3 for "text" or "label", 2 for "review", 1 for "customer_review"


class Columns(NamedTuple):
    text: list[str]
    label: str


def role(column: str) -> Role | None:
    """What a column's name says that it holds."""
    if not (plain := re.fullmatch(r"\s*(\w[\w -]{0,40}?)( \(\d+\))?\s*", column)):
        return None
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", plain[1]).casefold().split()
    if words[-2:] == ["class", "index"]:
        return Role("label", 2)
    if not 0 < len(words) <= 3 or (last := words[-1].removesuffix("s")) not in _ROLES:
        return Role("label", 2) if words == ["class"] else None
    return Role(_ROLES[last], 1 if len(words) > 1 else 3 if last in ("text", "label") else 2)


def familiarity(row: list[str]) -> int:
    """How much a row reads like a header: "text" and "label" count 2, other usual names 1."""
    return sum(found.certainty - 1 for found in map(role, row) if found)


def as_names(given: Sequence[str] | None) -> list[str]:
    """Columns as a caller may give them: none, one or several, by name or by number."""
    return [given] if isinstance(given, str) else [str(name) for name in given or ()]


def find_columns(
    table: pd.DataFrame, text: Sequence[str] | None = None, label: str | None = None
) -> Columns:
    """The text and label columns of a labelled table. Those that are named are only checked."""
    fields = _named(table, text) if text else []
    label = _named(table, [label])[0] if label else _label_column(table, fields)
    if label in fields:
        raise UserError(f"The column {label!r} cannot be both text and label: name another.")
    if not fields and is_release(table):
        fields = [name for name in table.columns[1:] if name != label]
    return Columns(fields or text_columns(table.drop(columns=label)), label)


def text_columns(table: pd.DataFrame, text: Sequence[str] | None = None) -> list[str]:
    """The columns to read as text, title first. The table needs no labels."""
    if text:
        return _named(table, text)
    if is_release(table):
        return list(table.columns[1:])
    titles = _by_name(table, "title")
    if not (bodies := _by_name(table, "text")):
        bodies = [c for c in table if _is_unclaimed(c)]
        if len(bodies) > 1 or titles:
            bodies = [c for c in bodies if _share(table[c], _NOT_NUMERIC) > 0.5]
            prose = [c for c in bodies if _share(table[c], r"\S\s+\S|[^\x00-\x7f]{4}") > 0.5]
            bodies = [c for c in prose if not _is_class_like(table[c])] or (
                [] if titles else bodies
            )
    if bodies:
        titles = [c for c in titles if not _is_class_like(table[c])]  # "subject" may be a topic
    if len(bodies) > 1 or len(titles) > 1 or not titles + bodies:
        raise _unclear("text", titles + bodies or list(table))
    return titles + bodies


def texts_of(
    table: pd.DataFrame, text: Sequence[str] | None = None, fields_last_first: bool = False
) -> list[str]:
    """One text for each row. `fields_last_first` suits an encoder that keeps a text's end."""
    if any(dtype != TEXT for dtype in table.dtypes):
        table = as_text(table)
    names = text_columns(table, text)
    joined, *others = (table[name] for name in names[:: -1 if fields_last_first else 1])
    for field in others:
        joined = (joined.str.strip() + " " + field.str.strip()).str.strip()
    # macOS may store an accent apart from its letter; the text is the same.
    return [unicodedata.normalize("NFC", text) for text in joined.tolist()]


def is_release(table: pd.DataFrame) -> bool:
    """Whether a table is laid out as the first paper's files: no header, a class number, texts."""
    if table.shape[1] < 2 or any(name != f"column {i}" for i, name in enumerate(table, 1)):
        return False
    first, *fields = (column for _, column in table.items())
    one_word_classes = any(_is_class_like(f) and _share(f, " ") < 0.5 for f in fields)
    numbers = any(_share(f, r"^\d+$") == 1 for f in fields)
    return _share(first, r"^\d\d?$") == 1 and not one_word_classes and not numbers


def _label_column(table: pd.DataFrame, text: list[str]) -> str:
    if table.shape[1] < 2:
        raise UserError(
            f"The table has only one column, {listed(table)}: it needs one of texts and one of "
            "labels, headed 'text' and 'label'."
        )
    if is_release(table):
        return table.columns[0]
    rest = table.drop(columns=text)
    if not (found := _by_name(rest, "label")):
        found = [c for c in rest if c not in _by_name(rest, "text") and len(_filled(rest[c]))]
        if len(found) > 1:
            few = [c for c in found if _is_class_like(rest[c])]
            found = [c for c in few if _is_unclaimed(c)] or few or found
    if len(found) != 1:
        raise _unclear("label", found or list(table))
    return found[0]


def _named(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """The table's own spelling of each name. A number counts the columns from 1."""
    known = {str(i): c for i, c in enumerate(table, 1)} | {label_key(c): c for c in table}
    names = as_names(names)
    for name in names:
        if name not in table and label_key(name) not in known:
            raise UserError(f"There is no column {name!r}: choose among {listed(table, 20)}.")
    return [name if name in table else known[label_key(name)] for name in names]


def _by_name(table: pd.DataFrame, wanted: str) -> list[str]:
    roles = {c: r.certainty for c in table if (r := role(c)) and r.name == wanted}
    return [c for c, certainty in roles.items() if certainty == max(roles.values())]


def _is_unclaimed(column: str) -> bool:
    return role(column) is None


def _filled(column: pd.Series) -> pd.Series:
    """Enough of a column's values to judge it by, from top to bottom."""
    values = column.iloc[:: max(len(column) // 5000, 1)].str.strip()
    return values[values != ""]


def _share(column: pd.Series, pattern: str) -> float:
    values = _filled(column)
    return values.str.contains(pattern).sum() / max(len(values), 1)


def _is_class_like(column: pd.Series) -> bool:
    values = _filled(column).str.lower()
    few = 2 <= values.nunique() <= min(len(values) / 2, MAX_CLASSES)
    return few and values.str.len().mean() < 40


def _unclear(what: str, candidates: list[str]) -> UserError:
    return UserError(
        f"It is not clear which column holds the {what}, among {listed(candidates, 20)}: "
        f"name it with --{what}, or add a column headed {what!r}."
    )
