"""Every choice that a page offers, and its form in a link. A new choice is one line here."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_type_hints
from urllib.parse import urlencode

from pydantic import Field, TypeAdapter, ValidationError

MAX_TEXT_LENGTH = 100_000
MAX_LINE_LENGTH = 120  # a lesson needs no more than a headline
MAX_CLASSES = 6  # whose votes are drawn at once

Index = Annotated[int, Field(ge=0, lt=10**9)]
Line = Annotated[str, Field(max_length=MAX_LINE_LENGTH)]


@dataclass(eq=False)
class Choices:
    """None leaves the choice to the page."""

    model: str = ""
    text: Annotated[str, Field(max_length=MAX_TEXT_LENGTH)] = ""
    large_type: bool = False
    # The open tab of each page that has tabs
    lessons: str | None = None
    evaluation: str | None = None
    compare: str | None = None
    data: str | None = None
    # Playground
    method: str = "integrated-gradients"
    target: str | None = None
    against: str | None = None
    by_word: bool = False
    trust: bool = False
    flip: bool = False
    sources: bool = False
    word: Line = ""
    # Lessons
    picture_text: Line = "Café opens at 9!"
    filter_text: Line = "Oil prices climb as the dollar falls"
    filter_letters: Line = "oil"
    filter_off: bool = False
    typos_text: Line = "Investors cheer as quarterly profits beat forecasts"
    shortcut_text: Line = "Oil prices climb as investors brace for weaker profits"
    tag: str = "No tag"
    long_text: Line = "Late goal sends the champions into the cup final"
    filler: Index = 0
    inside: bool = False
    eight: str = "Reviews"
    pretraining_text: Line = "The soup was delicious"
    by_hand: Annotated[str, Field(max_length=20_000)] = ""  # from a link, as by_hand.js wrote it
    takeaway: str | None = None  # the lesson whose takeaway is open
    # Encoding
    encoding: str = "This model"
    backward: bool | None = None
    length: Index | None = None
    # Kernels
    kernel: Index | None = None
    position: tuple[int, Index] | None = None  # after a checksum of the kernel and text it is of
    letters: Line = ""
    sort: str | None = None
    weights: bool = False
    off: tuple[Index, ...] = ()
    classes: Annotated[tuple[str, ...], Field(max_length=MAX_CLASSES)] | None = None
    kernels_run: str | None = None
    # Layers
    layer: Index | None = None
    place: Annotated[float, Field(ge=0, lt=1)] = 0.6  # a share, so it stays put as the text changes
    # Evaluation
    run: str | None = None
    split: str = "test"
    cell: tuple[Index, Index] | None = None
    cell_row: Index = 0
    shares: bool = False
    all_classes: bool = False
    # Compare
    rival: str | None = None
    typos: Index = 0  # per cent of the words
    typo_kinds: tuple[str, ...] | None = None
    cost: str = "Size"
    # Data
    data_set: str | None = None
    label: str | None = None
    draw: Index = 0
    # Train
    sharing: bool = False

    def choose_model(self, name: str) -> None:
        """The number of a kernel, a layer or a class means nothing in another model."""
        if self.model and name != self.model:
            self.kernel = self.position = self.layer = self.cell = self.classes = self.run = None
            self.off, self.cell_row, self.kernels_run = (), 0, None
        self.model = name


TYPES = get_type_hints(Choices, include_extras=True)
SEVERAL = {"off", "classes", "typo_kinds"}  # each holds any number of its options


def to_query(values: Mapping[str, Any]) -> str:
    """As an address spells them, without those that have their defaults."""
    changed = {
        name: value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
        for name, value in values.items()
        if value != getattr(Choices, name)
    }
    return urlencode(changed, errors="replace")


def from_query(query: Mapping[str, str]) -> dict[str, Any]:
    """Anyone can write an address, so whatever is no choice or has the wrong type is left out."""
    values = {}
    for name in TYPES.keys() & query.keys():
        for read in (_adapter(name).validate_json, _adapter(name).validate_python):
            with suppress(ValidationError):  # a string is taken as it stands, if one will do
                values[name] = read(query[name], strict=True)
    return values


@cache
def _adapter(name: str) -> TypeAdapter:
    return TypeAdapter(TYPES[name])
