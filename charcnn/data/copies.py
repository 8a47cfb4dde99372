"""Telling which texts are copies of each other, in one pass and eight bytes a text.

*Copies* differ only in case, spacing, sentence punctuation or Unicode form. *Near copies* may also
differ in their links, handles and numbers. Models store these keys, so they must stay as they are.
"""

import hashlib
import re
import string
from collections.abc import Callable, Sequence

import numpy as np
import regex

from charcnn.text import rewrite

MIN_BYTES = 8  # a text with less than this beside its links and numbers is mostly those
MIN_TEMPLATES = 5  # for each class
_PUNCTUATION = (".,;:!?'\"-()[]" + string.whitespace).encode()
_OTHER_PUNCTUATION = regex.compile(r"[[\p{P}\p{Z}\p{Cf}]--\p{ASCII}]+", regex.VERSION1)
_EMOTICON = re.compile(rb"[:;][-']?[()\[\]]")
_SIGN_OR_POINT = re.compile(rb"[-.](?<![a-z].)\d")
_ADDRESS = re.compile(
    rb"""(?:https?://|www\.)[!-~]+                 # a link
       | (?<![\w.-])[\w-]++\.[\w.-]++/[!-~]+       # one without its scheme
       | (?:\brt\ |(?<![\w.-])[\w.-]*+)@[\w.-]+    # a handle, a retweet's or a mail address""",
    re.VERBOSE,
)


def dedup_key(text: str) -> bytes:
    """What is equal for copies."""
    return _without_punctuation(_folded(text))


def near_key(text: str, numbers: bool = False) -> bytes:
    """What is equal for near copies. With `numbers`, those still tell texts apart."""
    rest = folded = _folded(text)
    if b"/" in rest or b"@" in rest or b"www." in rest:
        rest = _ADDRESS.sub(b"", rest)
    without_digits = _without_punctuation(rest.translate(None, string.digits.encode()))
    if not numbers and len(without_digits) >= MIN_BYTES:
        return without_digits
    return _without_punctuation(rest if rest.strip(_PUNCTUATION) else folded)


def exact_keys(texts: Sequence[str]) -> np.ndarray:
    return _hashed(texts, lambda text: text.encode(errors="replace"))


def loose_keys(texts: Sequence[str]) -> np.ndarray:
    return _hashed(texts, dedup_key)


def near_keys(texts: Sequence[str], numbers: bool = False) -> np.ndarray:
    return _hashed(texts, lambda text: near_key(text, numbers))


def groups(texts: Sequence[str], num_classes: int) -> tuple[np.ndarray, bool]:
    """Keys for the rows that belong in one split, and whether numbers count in them.

    They count in a table that is only a few templates, such as "Order 17 is late" for each number.
    """
    keys = near_keys(texts)
    different = len(np.unique(keys))
    if different < min(MIN_TEMPLATES * num_classes, len(texts) / 2):
        return near_keys(texts, numbers=True), True
    return keys, False


def _folded(text: str) -> bytes:
    if not text.isascii():
        text = _OTHER_PUNCTUATION.sub("", rewrite.COMPATIBLE.apply(text))
    return text.casefold().encode(errors="replace")


def _without_punctuation(folded: bytes) -> bytes:
    meaningful = _EMOTICON.findall(folded) + _SIGN_OR_POINT.findall(folded)
    words = folded.translate(None, _PUNCTUATION)
    return words + b"".join(meaningful) if words else b"".join(folded.split())


def _hashed(texts: Sequence[str], key: Callable[[str], bytes]) -> np.ndarray:
    digests = (hashlib.blake2b(key(text), digest_size=8).digest() for text in texts)
    return np.fromiter(digests, "V8", len(texts)).view("<i8")
