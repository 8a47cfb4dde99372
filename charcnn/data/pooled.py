"""Sets made of other sets: the rows behind the bundled `sentiment` and `languages` models."""

import random
from collections.abc import Mapping
from typing import Any

import pandas as pd
import regex

from charcnn.data.dataset import Split

POLARITY = {"1": "negative", "2": "negative", "3": "", "4": "positive", "5": "positive"}
# NTREX's Serbian has Latin look-alikes inside Cyrillic words, which real Serbian does not.
_LOOK_ALIKES = str.maketrans("aeojpcxyAEOJPCXKMTHB", "аеојрсхуАЕОЈРСХКМТНВ")
_CYRILLIC_WORD = regex.compile(r"\b\w*\p{Cyrillic}\w*")
GOOD = """
    good great nice fun lovely happy wonderful excellent amazing tasty delicious helpful useful
    friendly kind beautiful interesting exciting pleasant comfortable clean funny enjoyable perfect
    brilliant fantastic impressive easy fresh satisfied pleased glad reliable clever cool awesome
"""
BAD = """
    bad terrible awful boring sad horrible rude ugly dirty broken useless annoying disappointing
    dull nasty poor stupid unhappy angry upset painful slow difficult disgusting worried wrong mean
    unpleasant confusing disappointed miserable dreadful lousy stale bland
"""
LIKING, DISLIKING = "love like enjoy recommend adore want trust", "hate dislike regret resent dread"

THINGS_ARE = ("it is", "it was", "this is", "that was", "the food was", "the movie was")
PEOPLE_ARE = ("he is", "she was", "they are", "we were", "you are")
SUBJECTS = ("", *THINGS_ARE, *PEOPLE_ARE, "my day was", "the book is", "I am")
PLAINLY = ("", "very", "really", "so", "quite", "always")
NEGATED = ("not", "not", "not very", "not that", "not so", "never", "not at all", "not really")
DOERS, THINGS = ("I", "we", "they"), ("it", "this", "you", "this movie", "the food", "that place")
DO, DO_NOT = ("", "really", "do", "would"), ("don't", "do not", "didn't", "would not", "never")
BOONS = "fun joy pleasure hope charm help flavour"
TROUBLES = "problems complaints trouble issues regrets worries pain"
OWNERS = ("", "there was", "there were", "I have", "we had", "it has")


def polarity(label: str) -> str:
    """One and two stars are negative, four and five positive. What lies between has no label."""
    return "" if label == "neutral" else POLARITY.get(label[0], label)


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
        rows["train"] += [(label, text, "templates") for label, text in phrases()]
    columns = ["label", "text", "source"]
    return {name: pd.DataFrame(r, range(1, len(r) + 1), columns) for name, r in rows.items() if r}


def phrases(count: int = 9000) -> list[tuple[str, str]]:
    """(label, phrase) pairs, the same at every call. Negation turns the label round."""
    rng, labels = random.Random(0), dict[str, str]()
    while len(labels) < count:
        good, negated = rng.random() < 0.5, rng.random() < 0.6
        adjectives = [SUBJECTS, NEGATED if negated else PLAINLY, (GOOD if good else BAD).split()]
        verbs = [DOERS, DO_NOT if negated else DO, (LIKING if good else DISLIKING).split(), THINGS]
        nouns = [OWNERS, ["no" if negated else "lots of"], (BOONS if good else TROUBLES).split()]
        templates: list[Any] = [adjectives, verbs, nouns]
        (slots,) = rng.choices(templates, [0.65, 0.25, 0.1])
        phrase = " ".join(filter(None, map(rng.choice, slots)))
        if rng.random() < 0.3:
            phrase = phrase.replace("is not", "isn't").replace("was not", "wasn't")
        if negated and "at all" not in phrase and rng.random() < 0.15:
            phrase += " at all"
        labels[phrase] = "positive" if good != negated else "negative"
    return [(label, phrase) for phrase, label in labels.items()]
