"""A project of the page "Teach it": its classes and examples, its limits, and its sheet.

The browser's tab keeps the project and sends the whole of it after each change. So the server
holds one only for each open page, and has no name for it that a link could give away.
"""

import io
import json
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypedDict

import pandas as pd

from charcnn import paths
from charcnn.data import export
from charcnn.data.cells import as_cell
from charcnn.data.columns import find_columns, texts_of
from charcnn.data.labels import label_key, listed
from charcnn.data.tables import Table
from charcnn.errors import UserError

MAX_CLASSES, MAX_NAME_LENGTH = 8, 40
MAX_EXAMPLES, MAX_EXAMPLE_LENGTH = 200, 280
MAX_BYTES = 300_000  # of a sheet, or of a project as the browser sends it
TOO_BIG = f"That is over the limit of {MAX_BYTES // 1000} KB for a project; use a part of it."
TOO_MANY = f"A project holds at most {MAX_EXAMPLES} examples; leave some out."
PLAIN_SHEETS = (".csv", ".tsv", ".txt")  # other kinds are packed, so a small one may hold anything
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\ufeff]")
# A cell like =1+1 is written after an apostrophe. One that starts so already gets a second.
_APOSTROPHE = re.compile(r"^'(?=\W)")


class Class(NamedTuple):
    name: str
    examples: tuple[str, ...]


Project = tuple[Class, ...]


class Ready(TypedDict):
    title: str
    project: Project
    tries: dict[str, str]  # texts by title


def checked(classes: Iterable[tuple[str, Sequence[str]]]) -> Project:
    """A project with its texts tidied, unless it breaks a rule or a limit."""
    project = tuple(Class(_tidy(name), tuple(map(_tidy, texts))) for name, texts in classes)
    if len(project) > MAX_CLASSES:
        raise UserError(f"A project holds at most {MAX_CLASSES} classes; leave some out.")
    if sum(len(examples) for _, examples in project) > MAX_EXAMPLES:
        raise UserError(TOO_MANY)
    _check_names([name for name, _ in project])
    _check_examples(project)
    return project


def rows(project: Project) -> tuple[list[str], list[str]]:
    """The texts and their labels."""
    texts = [text for _, examples in project for text in examples]
    return texts, [name for name, examples in project for _ in examples]


def to_sheet(project: Project) -> bytes:
    """CSV. A class with no examples has a row with no text, so that it comes back too."""
    pairs = [(text, name) for name, examples in project for text in examples or [""]]
    cells = [[_APOSTROPHE.sub("''", cell) for cell in pair] for pair in pairs]
    file = io.BytesIO()
    export.write_table(pd.DataFrame(cells, columns=["text", "label"]), file)
    return file.getvalue()


def from_sheet(name: str, content: bytes, any_kind: bool = False) -> Project:
    """The project in a file of this name. Its classes come in the order of their first rows."""
    kind = Path(name).suffix.lower()
    if len(content) > MAX_BYTES:
        raise UserError(TOO_BIG)
    if not re.fullmatch(r"\.[a-z]{2,7}", kind) or not (any_kind or kind in PLAIN_SHEETS):
        raise UserError("This kind of file cannot be loaded here; save the sheet as CSV.")
    with tempfile.TemporaryDirectory() as folder:  # the reader takes a path
        path = Path(folder, f"sheet{kind}")
        path.write_bytes(content)
        table = next(Table(path).chunks())  # a chunk is far longer than a project
    if len(table) > 2 * MAX_EXAMPLES:
        raise UserError(TOO_MANY)
    try:
        columns = find_columns(table)
    except UserError as error:
        raise UserError('Give the sheet two columns, headed "text" and "label".') from error

    classes: dict[str, tuple[str, dict[str, str]]] = {}
    cells = zip(table.index, texts_of(table, columns.text), table[columns.label], strict=True)
    for number, text, label in cells:
        text, label = (_tidy(_APOSTROPHE.sub("", cell)) for cell in (text, label))
        if text and not label:
            raise UserError(f"Row {number} of the sheet has no label; give it one or delete it.")
        if label:
            _, examples = classes.setdefault(label_key(label), (label, {}))
            examples.setdefault(text.casefold(), text)
    return checked((label, list(filter(None, texts.values()))) for label, texts in classes.values())


@cache
def ready() -> list[Ready]:
    """The projects that come with the app."""
    files = sorted((paths.ASSETS / "projects").glob("*.json"))
    return [
        Ready(title=entry["title"], project=checked(entry["classes"].items()), tries=entry["tries"])
        for entry in (json.loads(file.read_bytes()) for file in files)
    ]


def _check_names(names: list[str]) -> None:
    keys = list(map(label_key, names))
    for name, key in zip(names, keys, strict=True):
        if not key or _length(name) > MAX_NAME_LENGTH:
            raise UserError(f"Give each class a name of 1 to {MAX_NAME_LENGTH} characters.")
        if keys.count(key) > 1:
            raise UserError(f"Two classes would be called {listed([name])}; choose another name.")


def _check_examples(project: Project) -> None:
    class_of: dict[str, str] = {}
    for name, examples in project:
        for text in examples:
            if not text:
                raise UserError("An example needs some text; type it first.")
            if _length(text) > MAX_EXAMPLE_LENGTH:
                raise UserError(
                    f"{listed([text])} is over the limit of {MAX_EXAMPLE_LENGTH} characters for "
                    "an example; a sentence or two teaches best."
                )
            other = class_of.get(text.casefold())
            if other == name:
                raise UserError(f"{listed([text])} is under {listed([name])} already.")
            if other:
                raise UserError(
                    f"{listed([text])} cannot be under both {listed([other])} and "
                    f"{listed([name])}; keep it under one."
                )
            class_of[text.casefold()] = name


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub(" ", as_cell(text))).split())


def _length(text: str) -> int:
    """As a model reads it, since NFKC spells some ligatures out."""
    return max(len(text), len(unicodedata.normalize("NFKC", text)))
