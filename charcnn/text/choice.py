"""The kinds of encoder, and which encoding suits some texts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import regex

from charcnn.text import pinyin, rewrite
from charcnn.text.encoders import ALPHABET, Bytes, Encoder, paper_encoder
from charcnn.text.ngrams import ByteNgrams, Ngrams
from charcnn.text.subwords import Subwords
from charcnn.text.words import Words

KINDS = {kind.kind: kind for kind in (Encoder, Bytes, Words, Ngrams, ByteNgrams, Subwords)}
_OF_BYTES = {Encoder.kind: Bytes, Ngrams.kind: ByteNgrams}
NEARLY_ALL = 0.99  # of the letters, digits and symbols
SAMPLE = 2000  # texts are enough to judge by


def learnt_encoder(encoding: str, kind: str = Encoder.kind, **settings: Any) -> Encoder:
    """An encoder that can prepare texts already, and gets its vocabulary from `fit`."""
    if encoding == "bytes":
        return _OF_BYTES[kind](**settings)
    return KINDS[kind](pinyin=encoding == "pinyin", **settings)


def alphabet_encoder(length: int, pinyin: bool, social: bool) -> Encoder:
    """Zhang and LeCun's encoder. If URLs and mentions become tokens, its alphabet gains two."""
    encoder = paper_encoder(length)
    tokens = (rewrite.URL, rewrite.MENTION) if social else ()
    return replace(encoder, vocabulary=encoder.vocabulary + tokens, pinyin=pinyin, social=social)


def paper_encoding(texts: Sequence[str]) -> str | None:
    """How Zhang and LeCun would read these texts, "alphabet" or "pinyin", if they could."""
    sample = " ".join(text[:500] for text in texts[:: len(texts) // SAMPLE + 1])
    sample = regex.sub(r"[\s\p{P}]+", "", rewrite.COMPOSE.apply(sample).lower())
    unseen = sample.translate(dict.fromkeys(map(ord, ALPHABET)))
    allowed = (1 - NEARLY_ALL) * len(sample)
    if len(unseen) <= allowed:
        return "alphabet"
    return "pinyin" if len(pinyin.HANZI.sub("", unseen)) <= allowed else None
