"""Text to ids. Training and serving share these encoders; only views ask for the spans."""

import string
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import regex

from charcnn.text import rewrite

PAD, UNKNOWN, FIRST = 0, 1, 2  # networks turn both PAD and UNKNOWN into zeros
ALPHABET = string.ascii_lowercase + string.digits + string.punctuation + "\n"  # 69 characters


@dataclass(frozen=True)
class Located:
    """One text's ids, and where in the typed text each came from."""

    ids: np.ndarray  # (n,), in the order that the network gets them
    spans: np.ndarray  # (n, 2)
    kept: tuple[int, int]  # the span that fitted; the rest was cut off
    length: int  # of the typed text
    prepared: str

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Share each id's value evenly among its typed characters. The total is unchanged."""
        starts, sizes = self.spans[:, 0], self.spans[:, 1] - self.spans[:, 0]
        positions = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        shares = np.repeat(values / sizes, sizes)
        return np.bincount(positions, shares, minlength=self.length).astype(float)


@dataclass(frozen=True)
class Encoder:
    """One id for each character. Other kinds of unit override `units` and `unit_spans`."""

    kind: ClassVar[str] = "characters"

    vocabulary: tuple[str, ...] = ()  # vocabulary[i] has the id FIRST + i
    length: int = 1014  # the most characters that are read
    backward: bool = False  # read from the last character, so a long text loses its beginning
    lower: bool = False
    social: bool = False  # URLs and @mentions become one token each
    pinyin: bool = False
    normalise: bool = True  # spacing and letter width make no difference; format 1 lacks this

    @property
    def size(self) -> int:
        """How many ids there are."""
        return FIRST + len(self.vocabulary)

    def symbols(self) -> list[str]:
        """A printable name for each id from FIRST on."""
        names = {" ": "␣", "\n": "↵", "\t": "⇥", rewrite.URL: "URL", rewrite.MENTION: "@name"}
        return [names.get(symbol, symbol) for symbol in self.vocabulary]

    def fit(self, prepared: Sequence[str], min_count: int) -> Self:
        """A copy that knows the characters seen at least `min_count` times, commonest first."""
        common = (c for c, count in count_characters(prepared).most_common() if count >= min_count)
        return replace(self, vocabulary=tuple(common))

    def prepare(self, text: str) -> str:
        """The text as the network reads it: rewritten, then cut to length."""
        for step in self._steps:
            text = step.apply(text)
        return text[self._window]

    def units(self, prepared: Sequence[str]) -> np.ndarray:
        """Padded ids of prepared texts, shape (texts, longest)."""
        if self.backward:
            prepared = [text[::-1] for text in prepared]
        ids = self._table.take(code_points("".join(prepared)), mode="clip")
        return pad(ids, [len(text) for text in prepared])

    def unit_spans(self, prepared: str) -> np.ndarray:
        """For each id of one prepared text, its span in that prepared text."""
        spans = rewrite.own_spans(len(prepared))
        return spans[::-1] if self.backward else spans

    def sees(self, prepared: Sequence[str], ids: np.ndarray) -> np.ndarray:
        """For each text, whether its ids hold anything known that is more than white space."""
        return self._solid[ids].any(axis=1)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Padded ids of typed texts."""
        return self.units([self.prepare(text) for text in texts])

    def locate(self, text: str) -> Located:
        """Encode one text and keep the way back to it."""
        length, origins = len(text), rewrite.own_spans(len(text))
        for step in self._steps:
            text, spans = step.follow(text)
            origins = rewrite.compose(spans, origins)
        text, origins = text[self._window], origins[self._window]
        spans = rewrite.compose(self.unit_spans(text), origins)
        kept = (int(origins[0, 0]), int(origins[-1, 1])) if text else (0, 0)
        return Located(self.units([text])[0, : len(spans)], spans, kept, length, text)

    @cached_property
    def _steps(self) -> list[rewrite.Step]:
        wanted = {
            rewrite.SOCIAL: self.social,
            rewrite.unread(self.length, self.backward): self.pinyin,
            rewrite.PINYIN: self.pinyin,
            rewrite.LOWER: self.lower,
        }
        return [rewrite.NORMALISE, *(step for step, on in wanted.items() if on)]

    @property
    def _window(self) -> slice:
        return slice(-self.length, None) if self.backward else slice(self.length)

    @cached_property
    def _solid(self) -> np.ndarray:
        return np.array([False] * FIRST + [not symbol.isspace() for symbol in self.vocabulary])

    @cached_property
    def _table(self) -> np.ndarray:
        """Code point to id. Its last entry is UNKNOWN, and answers for all higher code points."""
        points = code_points("".join(self.vocabulary))
        table = np.full(points.max(initial=0) + 2, UNKNOWN, dtype=np.int64)
        table[points] = FIRST + np.arange(len(points))
        return table


def paper_encoder(length: int = 1014) -> Encoder:
    """Zhang and LeCun's quantisation (section 2.2). A space is outside its alphabet."""
    return Encoder(tuple(ALPHABET), length, backward=True, lower=True)


def code_points(text: str) -> np.ndarray:
    # A browser can send half of an emoji; "surrogatepass" lets it be one unknown character.
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype="<u4")


def count_characters(texts: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for start in range(0, len(texts), 10_000):
        joined, found = "".join(texts[start : start + 10_000]), np.zeros(sys.maxunicode + 1, int)
        for at in range(0, len(joined), 1_000_000):  # counting takes 12 bytes a character
            some = np.bincount(code_points(joined[at : at + 1_000_000]))
            found[: len(some)] += some
        counts.update({chr(point): int(found[point]) for point in np.flatnonzero(found)})
    return counts


def pad(ids: np.ndarray, lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Cut a run of ids into rows of these lengths. There is at least one column."""
    sizes = np.asarray(lengths, dtype=np.int64)
    rows = np.full((len(sizes), sizes.max(initial=1)), PAD, dtype=np.int64)
    rows[np.arange(rows.shape[1]) < sizes[:, None]] = ids
    return rows


@dataclass(frozen=True)
class Bytes(Encoder):
    """One id for each byte. A prepared text holds one character for each, so `length` is bytes."""

    kind: ClassVar[str] = "bytes"

    def symbols(self) -> list[str]:
        names = zip(self.vocabulary, super().symbols(), strict=True)
        return [name if byte.isascii() else f"{ord(byte):02X}" for byte, name in names]

    def sees(self, prepared: Sequence[str], ids: np.ndarray) -> np.ndarray:
        # A byte alone does not show whether it is part of a space, so look at the text as well.
        written = np.array([bool(_as_text(text).strip()) for text in prepared], dtype=bool)
        return written & super().sees(prepared, ids)

    @cached_property
    def _steps(self) -> list[rewrite.Step]:
        return [*super()._steps, rewrite.Step(_edits, shortcut=_as_bytes)]


def _as_bytes(text: str) -> str:
    return text.encode("utf-8", "surrogatepass").decode("latin-1")


def _as_text(prepared: str) -> str:
    return prepared.encode("latin-1").decode("utf-8", "replace")


def _edits(text: str) -> Iterable[rewrite.Edit]:
    for match in regex.finditer(r"[^\x00-\x7f]", text):
        yield match.start(), match.end(), _as_bytes(match[0])
