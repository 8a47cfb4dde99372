"""A text as the columns that an encoder gives to the network."""

from dataclasses import dataclass

import numpy as np

from charcnn.text.encoders import FIRST, Bytes, Encoder, paper_encoder

MAX_ROWS = 80  # a larger vocabulary is drawn with only the rows that the text uses
MAX_COLUMNS = 1014


@dataclass(frozen=True)
class Columns:
    """In the order that the network gets them."""

    ids: np.ndarray  # (columns, ids in each); only n-grams have several
    spans: np.ndarray  # (columns, 2): the typed characters behind each
    kept: tuple[int, int]  # the rest of the typed text was cut off
    total: int  # columns, of which the first MAX_COLUMNS are here
    rows: np.ndarray  # the ids that get a row in the picture
    names: list[str]  # of those rows

    @property
    def blank(self) -> np.ndarray:
        """For each column, whether it is all zeros."""
        return self.ids.max(axis=1) < FIRST


def columns(encoder: Encoder, text: str) -> Columns:
    located = encoder.locate(text)
    ids = located.ids.reshape(-1, encoder.ids_per_position)
    spans = encoder.position_spans(located.spans)[:MAX_COLUMNS]
    shown = ids[:MAX_COLUMNS]
    if encoder.size - FIRST <= MAX_ROWS:
        rows = np.arange(FIRST, encoder.size)
    else:
        rows = np.unique(shown[shown >= FIRST])
    if encoder.hashed:  # a hash has no name, but the text shows what gave it
        typed = dict(zip(located.ids.tolist(), located.spans.tolist(), strict=True))
        names = [text[slice(*typed[row])].replace(" ", "␣") for row in rows]
    else:
        names = np.array(encoder.symbols(), dtype=object)[rows - FIRST].tolist()
    return Columns(shown, spans, located.kept, len(ids), rows, names)


def others(texts: list[str]) -> dict[str, Encoder]:
    """The papers' ways to read a text. The vocabulary is learnt from `texts`."""
    alphabet = paper_encoder()
    return {
        "Alphabet": alphabet,
        "Bytes": Bytes(tuple(map(chr, range(256)))),
        "Learnt vocabulary": Encoder().fit(texts, min_count=1),
        "Pinyin": Encoder(alphabet.vocabulary, backward=True, lower=True, pinyin=True),
    }
