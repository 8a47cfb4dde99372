"""The two sets that need no files and no network."""

import random
import string
from collections import Counter

import numpy as np
import pandas as pd

from charcnn.data.copies import dedup_key, loose_keys
from charcnn.data.splits import hold_out
from charcnn.errors import UserError

KEYWORDS = ("falcon", "quartz", "violin", "zephyr")  # a text's label is the one planted in it
KEYWORD_LENGTH = 60  # characters, unless the name says otherwise: "keyword-500"
KEYWORD_LENGTHS = range(20, 5001)
KEYWORD_ROWS = {"train": 2000, "test": 400}
LANGUAGES = ("de", "el", "en", "es", "fi", "fr", "hu", "it", "nl", "pl", "ru", "tr")


def tables(name: str) -> dict[str, pd.DataFrame]:
    """The training and test rows of "cldr", "keyword" or "keyword-N", the same at every call."""
    if name == "cldr":
        return _cldr()
    length = int(name.partition("-")[2] or KEYWORD_LENGTH)
    if length not in KEYWORD_LENGTHS:
        raise UserError(
            f"There is no {name}: choose a length from {KEYWORD_LENGTHS[0]} to "
            f"{KEYWORD_LENGTHS[-1]}, as in keyword-500."
        )
    rng = np.random.default_rng(length)
    return {split: _keyword(rows, length, rng) for split, rows in KEYWORD_ROWS.items()}


def language_names() -> dict[str, str]:
    """English names by code: "fr" is "French"."""
    from babel import Locale

    return dict(Locale("en").languages)


def _keyword(rows: int, length: int, rng: np.random.Generator) -> pd.DataFrame:
    letters = np.frombuffer((string.ascii_lowercase + " " * 5).encode(), np.uint8)
    labels = rng.permutation(np.resize(KEYWORDS, rows)).tolist()
    texts: list[str] = []
    while len(texts) < rows:
        word = f" {labels[len(texts)]} "
        noise = rng.choice(letters, length - len(word)).tobytes().decode()
        if not any(keyword in noise for keyword in KEYWORDS):
            at = rng.integers(len(noise) + 1)
            texts.append(noise[:at] + word + noise[at:])
    return _numbered(labels, texts)


def _cldr() -> dict[str, pd.DataFrame]:
    names = language_names()
    phrases = {(code, dedup_key(phrase)): phrase for code in LANGUAGES for phrase in _phrases(code)}
    # A phrase that two languages share has no right answer.
    uses = Counter(key for _, key in phrases)
    rows = [(names[code], phrase) for (code, key), phrase in phrases.items() if uses[key] == 1]
    random.Random(0).shuffle(rows)
    labels, texts = map(list, zip(*rows, strict=True))
    table = _numbered(labels, texts)
    test = table.iloc[hold_out(np.array(labels), loose_keys(texts), np.random.default_rng(0))]
    return {"train": table.drop(test.index), "test": test}


def _phrases(code: str) -> list[str]:
    """A language's words for places, currencies, units and times, bar the shortest."""
    from babel import Locale
    from babel.dates import format_timedelta

    locale = Locale(code)
    lists = (locale.territories, locale.languages, locale.scripts, locale.currencies)
    phrases = [phrase for names in lists for phrase in names.values()]
    phrases += [unit.get("long", "") for unit in locale.unit_display_names.values()]
    phrases += [
        name for zone in locale.meta_zones.values() for name in zone.get("long", {}).values()
    ]
    spans = (sign * 5**power for sign in (-1, 1) for power in range(1, 13))  # seconds
    phrases += [format_timedelta(span, add_direction=True, locale=locale) for span in spans]
    return sorted({phrase for phrase in phrases if len(phrase) >= 12})


def _numbered(labels: list[str], texts: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"label": labels, "text": texts}, index=range(1, len(texts) + 1))
