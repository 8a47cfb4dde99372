"""Figures that come without weights: those that others published, and our own recorded cards."""

import json
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from charcnn import paths
from charcnn.card import Card

PUBLISHED = paths.ASSETS / "published.json"
RECORDED = paths.ASSETS / "results"


@dataclass(frozen=True)
class Published:
    """One accuracy from a paper, with the data that it was measured on."""

    model: str
    arch: str | None  # our architecture of the same design, if there is one
    accuracy: float  # on test rows, from 0 to 1 (the file has percentages, as the papers do)
    source: str
    cite: str  # the source in short
    data: str
    stand_ins: list[str]  # sets of the catalogue that are only like it
    about: str
    rows: dict[str, int]  # "train" and "test", or "all" where the paper gives no more
    same_split: bool  # it used the rows that the catalogue's full set has today
    train_accuracy: float | None = None
    thesaurus: bool = False
    encoding: str | None = None
    note: str = ""

    def caveat(self, card: Card) -> str | None:
        """Why this figure cannot be set against a card's, or None if it can."""
        ours = card["data"]
        if not ours["catalogue"] or ours["name"] != self.data:
            return "other data"
        if not self.same_split:
            return "another split"
        if ours["sample"]:
            return "ours is a sample"
        if card["metrics"]["test"]["rows"] != ours["full_rows"]["test"]:
            return "other test rows"
        return None


def published(data: str | None = None) -> list[Published]:
    """Every published figure, or those on one set of the catalogue and on what it stands in for."""
    return [figure for figure in _published() if data in (None, figure.data, *figure.stand_ins)]


def recorded() -> dict[str, Card]:
    """By name, the cards of models whose weights are not kept. Each has its stored "bytes"."""
    files = [*sorted(RECORDED.glob("*.json")), *sorted(paths.home().glob("results/*.json"))]
    cards = (_read(path, paths.stamp(path)) for path in files)  # the user's own come last
    return {card["name"]: card for card in cards}


@cache
def _published() -> list[Published]:
    figures = []
    for study in json.loads(PUBLISHED.read_text(encoding="utf-8")):
        for figure in study.pop("figures"):
            shares = {key: value / 100 for key, value in figure.items() if "accuracy" in key}
            figures.append(Published(**study | figure | shares))
    return figures


@lru_cache(maxsize=1024)
def _read(path: Path, stamp: object) -> Card:
    return json.loads(path.read_text(encoding="utf-8"))
