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
_RUN_END, _LAST_RUN = regex.compile(r"\p{Han}\P{Han}"), regex.compile(r"(?r)\P{Han}\p{Han}")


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
        return self.shortcut(text) if self.shortcut else edited(text, self.edits(text))

    def follow(self, text: str) -> tuple[str, np.ndarray]:
        """The rewritten text, and the span that each of its characters came from."""
        edits, spans = list(self.edits(text)), own_spans(len(text))
        copies = np.ones(len(text), dtype=np.int64)
        for start, end, new in edits:
            copies[start:end] = 0
            copies[start], spans[start, 1] = len(new), end
        rewritten = self.shortcut(text) if self.shortcut else edited(text, edits)
        return rewritten, spans.repeat(copies, axis=0)


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Make edits that come from left to right and do not overlap."""
    pieces, done = [], 0
    for start, end, new in edits:
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def unread(length: int, backward: bool) -> Step:
    """Drop Chinese that lies beyond what is read, since spelling it in Pinyin is slow.

    Pinyin is never shorter than its Hanzi, and a run of those is spelt whatever is around it.
    """

    def edits(text: str) -> Iterable[Edit]:
        if backward and (edge := _LAST_RUN.search(text, 0, max(len(text) - length, 0))):
            yield 0, edge.start() + 1, text[edge.start()]
        if not backward and (edge := _RUN_END.search(text, length)):
            yield edge.end() - 1, len(text), text[edge.end() - 1]

    return Step(edits)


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
