"""The rows that hold a word, by class: where a model may have learnt what it thinks of it."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import regex

from charcnn.data.dataset import Split

EXAMPLES, CONTEXT = 3, 60  # rows of each class, and characters on each side of the word
# A letter or digit of a script that puts spaces between its words.
_SPACED = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"


@dataclass(frozen=True)
class Occurrences:
    label: str
    count: int  # of the class's rows that hold the word
    total: int
    examples: list[tuple[str, str, str]]  # before, the word as it stands there, and after


def find(split: Split, word: str) -> list[Occurrences]:
    """For each class that has the whole word, in any case. The greatest share comes first."""
    edge = rf"(?:(?<!{_SPACED})|(?!{_SPACED}))"
    pattern = regex.compile(edge + regex.escape(word) + edge, regex.IGNORECASE | regex.VERSION1)
    totals, folded, matches = Counter(split.labels), word.casefold(), defaultdict(list)
    for text, label in zip(split.texts, split.labels, strict=True):
        if folded in text.casefold() and (match := pattern.search(text)):
            matches[label].append(match)
    classes = [
        Occurrences(label, len(own), totals[label], [_in_context(m) for m in own[:EXAMPLES]])
        for label, own in matches.items()
    ]
    return sorted(classes, key=lambda one: -one.count / one.total)


def _in_context(match: regex.Match) -> tuple[str, str, str]:
    text = match.string
    return text[: match.start()][-CONTEXT:], match[0], text[match.end() :][:CONTEXT]
