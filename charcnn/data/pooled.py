"""Sets made of other sets: the rows behind the bundled `sentiment` and `languages` models."""

from collections.abc import Mapping

import pandas as pd
import regex

from charcnn.data import phrases
from charcnn.data.dataset import Split

POLARITY = {"1": "negative", "2": "negative", "3": "", "4": "positive", "5": "positive"}
MAX_OPINION = 500  # characters. Longer reviews would drown out the tweets and comments
# NTREX's Serbian has Latin look-alikes inside Cyrillic words, which real Serbian does not.
_LOOK_ALIKES = str.maketrans("aeojpcxyAEOJPCXKMTHB", "аеојрсхуАЕОЈРСХКМТНВ")
_CYRILLIC_WORD = regex.compile(r"\b\w*\p{Cyrillic}\w*")


def polarity(label: str) -> str:
    """One and two stars are negative, four and five positive. Three, often mixed, get no label."""
    return POLARITY.get(label[0], label)


def tables(
    sources: Mapping[str, Mapping[str, Split]], with_phrases: bool
) -> dict[str, pd.DataFrame]:
    """A training and a test table from the sources' splits, with dev rows as training rows."""
    rows: dict[str, list[tuple[str, str, str]]] = {"train": [], "test": []}
    for source, splits in sources.items():
        for name, split in splits.items():
            for label, text in zip(map(polarity, split.labels), split.texts, strict=True):
                if label == "Serbian":
                    text = _CYRILLIC_WORD.sub(lambda word: word[0].translate(_LOOK_ALIKES), text)
                if label:
                    rows["test" if name == "test" else "train"].append((label, text, source))
    if with_phrases:
        rows["train"] = [row for row in rows["train"] if len(row[1]) <= MAX_OPINION]
        rows["train"] += [(label, text, "templates") for label, text in phrases.opinions()]
    columns = ["label", "text", "source"]
    return {name: pd.DataFrame(r, range(1, len(r) + 1), columns) for name, r in rows.items() if r}
