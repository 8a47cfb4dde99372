"""Telling which texts are copies of each other, in one pass and eight bytes a text."""

import string
import unicodedata
from collections.abc import Sequence

import numpy as np
import regex

_ASCII_NOISE = (string.punctuation + string.whitespace).encode()
_OTHER_NOISE = regex.compile(r"[[\p{P}\p{Z}\p{Cf}]--\p{ASCII}]+", regex.VERSION1)


def dedup_key(text: str) -> bytes:
    """The text without its case, spacing, punctuation and Unicode form."""
    if not text.isascii():
        text = _OTHER_NOISE.sub("", unicodedata.normalize("NFKD", text))
    folded = text.casefold().encode()
    # ":)" and ":(" are all punctuation, yet no copies of each other.
    return folded.translate(None, _ASCII_NOISE) or b"".join(folded.split())


def exact_keys(texts: Sequence[str]) -> np.ndarray:
    """A number for each text, equal for equal texts. It holds only within this process."""
    return np.fromiter(map(hash, texts), np.int64, len(texts))


def loose_keys(texts: Sequence[str]) -> np.ndarray:
    """The same, but also equal where texts differ only in case, spacing or punctuation."""
    return np.fromiter(map(hash, map(dedup_key, texts)), np.int64, len(texts))
