"""Changes made to a text before it is encoded, and the way back to what was typed.

A *span* is a pair (start, end) of positions in the typed text. Each step here can say, for every
character that it puts out, which span of its input that character came from.
"""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import regex

Edit = tuple[int, int, str]  # replace text[start:end] with a string

# Unicode keeps these two code points for a program's own use, so no real text holds them.
URL, MENTION = "\ufdd0", "\ufdd1"
_SOCIAL = regex.compile(r"(?P<url>(?:https?://|\bwww\.)\S+)|(?<!\w)@\w+", regex.IGNORECASE)


def own_spans(length: int) -> np.ndarray:
    """The spans of characters that stand for themselves."""
    return np.arange(length)[:, None] + np.array([0, 1])


def compose(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Follow spans over a rewritten text (`inner`) back through that text's own spans."""
    return np.stack([outer[inner[:, 0], 0], outer[inner[:, 1] - 1, 1]], axis=1)


@dataclass(frozen=True)
class Step:
    """A rewrite, given as the edits that it makes, from left to right."""

    edits: Callable[[str], Iterable[Edit]]
    shortcut: Callable[[str], str] | None = None  # the same rewrite in one library call

    def apply(self, text: str) -> str:
        if self.shortcut:
            return self.shortcut(text)
        pieces, done = [], 0
        for start, end, new in self.edits(text):
            pieces += [text[done:start], new]
            done = end
        return "".join(pieces) + text[done:]

    def spans(self, text: str) -> np.ndarray:
        own = own_spans(len(text))
        pieces, done = [], 0
        for start, end, new in self.edits(text):
            pieces += [own[done:start], np.tile([start, end], (len(new), 1))]
            done = end
        return np.concatenate([*pieces, own[done:]])


def _by_cluster(change: Callable[[str], str]) -> Step:
    """A step for a change that stays within what a reader sees as one character."""

    def edits(text: str) -> Iterable[Edit]:
        if text.isascii():
            return
        for cluster in regex.finditer(r"\X", text):
            new = change(cluster[0])
            if len(new) != len(cluster[0]):
                yield cluster.start(), cluster.end(), new

    return Step(edits, shortcut=change)


def _social_edits(text: str) -> Iterable[Edit]:
    for match in _SOCIAL.finditer(text):
        yield match.start(), match.end(), URL if match["url"] else MENTION


def _pinyin_edits(text: str) -> Iterable[Edit]:
    from charcnn.text import pinyin  # its dictionaries take a second to load

    return pinyin.edits(text)


NORMALISE = _by_cluster(lambda text: unicodedata.normalize("NFC", text))
LOWER = _by_cluster(str.lower)
SOCIAL = Step(_social_edits)
PINYIN = Step(_pinyin_edits)
