"""The kinds of encoder, and which one suits a data set."""

from collections.abc import Sequence
from dataclasses import replace

from charcnn.text.encoders import Encoder, paper_encoder

KINDS = {kind.kind: kind for kind in (Encoder,)}


def make_encoder(encoding: str, texts: Sequence[str], length: int, lower: bool) -> Encoder:
    if encoding == "alphabet":
        return paper_encoder(length)
    encoder = replace(Encoder(), length=length, lower=lower)
    return encoder.fit([encoder.prepare(text) for text in texts], 2)
