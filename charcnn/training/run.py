"""One training run, described in plain values that fit in JSON or on a command line."""

import json
import os
import re
import shlex
from dataclasses import dataclass, field, fields
from pathlib import PurePath
from typing import Any

from charcnn.models.presets import DEFAULT

FILES = ("data", "test", "thesaurus", "vectors")  # the options that may name a file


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


def _option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Run:
    """Each field is a keyword of `charcnn.train` and an option of `charcnn train`."""

    data: str
    test: str | None = _option(None, "a test file; without one, a test split is held out")
    name: str | None = _option(None, "the model's name (default: a new one)")
    arch: str = _option(DEFAULT, "the architecture")
    recipe: str = _option("default", "default, or paper for its paper's own settings")
    epochs: int | None = _option(None, "passes over the training rows (default: the recipe's)")
    crop: float | None = _option(None, "the share of rows cut to random pieces, from 0 to 1")
    seed: int = _option(0, "the same seed gives the same model on a CPU")
    encoding: str | None = _option(None, "characters, bytes, alphabet or pinyin (default: chosen)")
    length: int | None = _option(None, "the most characters that the model reads")
    min_count: int | None = _option(None, "rarer characters stay out of a learnt vocabulary")
    social: bool | None = _option(None, "make each URL and @mention one token")
    options: dict[str, Any] = field(default_factory=dict)  # the architecture's own
    thesaurus: str | None = _option(None, "swap in synonyms: auto, or a MyThes .dat file")
    vectors: str | None = _option(None, "a word2vec file, for bag-of-centroids")
    text: list[str] | None = _option(None, "the text column; repeat for several, title first")
    label: str | None = _option(None, "the label column")
    sheet: str | None = _option(None, "the sheet of an Excel file")
    keep_overlap: bool = _option(False, "train on copies of dev and test texts too")
    device: str | None = _option(None, "cpu, cuda or mps (default: the fastest here)")
    precision: str | None = _option(None, "float32 or bfloat16 (default: the faster here)")
    int8: bool = _option(False, "store large matrices as 8-bit integers, a quarter of the size")
    overwrite: bool = _option(False, "replace a model of the same name")

    def reading(self) -> dict[str, Any]:
        """The options that say how its tables are read, as keywords of `load_dataset`."""
        return {"text": self.text, "label": self.label, "sheet": self.sheet}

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
