"""One training run, described in plain values that fit in JSON or on a command line."""

import argparse
import json
import os
import re
import shlex
from dataclasses import dataclass, field, fields
from pathlib import PurePath
from typing import Any

from charcnn.models.presets import DEFAULT

FILES = ("data", "test", "thesaurus", "vectors")  # the options that may name a file
READING = ("text", "label", "sheet", "header_row", "no_header", "sep", "charset")
_NUMBER: dict[str, Any] = {"type": int, "metavar": "N"}


def quote(word: str) -> str:
    """One word of a command, written so that cmd.exe and a POSIX shell both read it as it is."""
    if re.fullmatch(r"[\w@+=:,./-]+", word):
        return word
    if not re.search(r'["$`!%\n]|\\\\|\\$', word):  # nothing that either expands in double quotes
        return f'"{word}"'
    if os.name != "nt":  # no spelling suits both, so this computer's shell decides
        return shlex.quote(word)
    escaped = re.sub(r'(\\+)(?=["%]|$)', r"\1\1", word).replace('"', '""')
    return '"' + escaped.replace("%", '"^%"') + '"'


def _option(default: Any, help: str, **argument: Any) -> Any:
    """A field whose metadata are the keywords of argparse's `add_argument`."""
    return field(default=default, metadata={"help": help, **argument})


class _Once(argparse.Action):
    def __call__(self, parser: Any, given: Any, value: Any, flag: str | None = None) -> None:
        if getattr(given, self.dest) is not None:
            parser.error(f"one label a text is supported, so give {flag} once")
        setattr(given, self.dest, value)


@dataclass(frozen=True)
class Run:
    """Each field is a keyword of `charcnn.train` and an option of `charcnn train`."""

    data: str
    test: str | None = _option(None, "a test file; without one, a test split is held out")
    name: str | None = _option(None, "the model's name (default: a new one)")
    arch: str = _option(DEFAULT, "the architecture")
    recipe: str = _option("default", "default, or paper for its paper's own settings")
    epochs: int | None = _option(
        None, "passes over the training rows (default: the recipe's)", **_NUMBER
    )
    crop: float | None = _option(
        None, "the share of rows cut to random pieces, from 0 to 1", type=float, metavar="SHARE"
    )
    seed: int = _option(0, "the same seed gives the same model on a CPU", **_NUMBER)
    encoding: str | None = _option(None, "characters, bytes, alphabet or pinyin (default: chosen)")
    length: int | None = _option(None, "the most characters that the model reads", **_NUMBER)
    min_count: int | None = _option(
        None, "rarer characters stay out of a learnt vocabulary", **_NUMBER
    )
    social: bool | None = _option(
        None, "make each URL and @mention one token", action=argparse.BooleanOptionalAction
    )
    options: dict[str, Any] = field(default_factory=dict)  # the architecture's own
    thesaurus: str | None = _option(None, "swap in synonyms: auto, or a MyThes .dat file")
    vectors: str | None = _option(None, "a word2vec file, for bag-of-centroids")
    text: list[str] | None = _option(
        None, "the text column; repeat for several, title first", action="append"
    )
    label: str | None = _option(None, "the label column", action=_Once)
    sheet: str | None = _option(None, "the sheet of an Excel file")
    header_row: int | None = _option(
        None, "the row of column names; data starts below it", **_NUMBER
    )
    no_header: bool = _option(False, "the table has no row of column names", action="store_true")
    sep: str | None = _option(None, "the separator: a character, tab, or none for one text a line")
    charset: str | None = _option(None, "such as utf-8 or cp1252 (default: detected)")
    keep_overlap: bool = _option(
        False, "train on near copies of dev and test texts too", action="store_true"
    )
    device: str | None = _option(None, "cpu, cuda or mps (default: cuda if there is one, else cpu)")
    precision: str | None = _option(None, "float32 or bfloat16 (default: the faster here)")
    int8: bool = _option(
        False, "store large matrices as 8-bit integers, a quarter of the size", action="store_true"
    )
    overwrite: bool = _option(False, "replace a model of the same name", action="store_true")

    def reading(self) -> dict[str, Any]:
        """The options that say how its tables are read, as keywords of `load_dataset`."""
        return {name: getattr(self, name) for name in READING}

    def command(self) -> str:
        """The command that does the same. Files appear by name alone, so it is safe to share."""
        words = ["charcnn", "train", PurePath(self.data).name]
        for option in fields(self)[1:]:
            value, flag = getattr(self, option.name), "--" + option.name.replace("_", "-")
            if option.name == "options":
                words += [f"--set={key}={_setting(item)}" for key, item in value.items()]
            elif option.name == "overwrite" or (value == option.default and option.name != "arch"):
                continue
            elif isinstance(value, bool):
                words.append(flag if value else flag.replace("--", "--no-"))
            elif option.name in FILES:
                words.append(f"{flag}={PurePath(value).name}")
            else:
                words += [f"{flag}={item}" for item in (value if type(value) is list else [value])]
        return " ".join(map(quote, words))


def _setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
