"""Clusters of word vectors, for Zhang and LeCun's bag of centroids (section 2.5)."""

import gzip
import json
import os
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from zlib import error as BadCompression

import numpy as np

from charcnn import paths
from charcnn.errors import UserError
from charcnn.text.rewrite import COMPOSE
from charcnn.text.words import BAG, WORD

MAX_WORDS = 100_000  # word2vec files list the commonest first
MAX_DIMENSIONS = 4096
_MAX_LINE = 32 * MAX_DIMENSIONS


def clusters(vectors: str | None) -> tuple[str, ...]:
    """A vocabulary for `Words`: each entry is the words of one k-means cluster, commonest first."""
    path = _find(vectors)
    kept = paths.downloads() / f"centroids-{BAG}-{MAX_WORDS}-{paths.sha256(path)[:32]}.json"
    if not kept.is_file():
        paths.keep_download(kept.name, json.dumps(_cluster(*read_vectors(path))).encode())
    return tuple(json.loads(kept.read_bytes()))


def read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    """The first words of a word2vec file that `Words` can meet, lower-cased, and their vectors."""
    vectors_by_word: dict[str, np.ndarray] = {}
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
        with gzip.open(path) if zipped else path.open("rb") as file:
            for raw, vector in _entries(file):
                word = COMPOSE.apply(raw.decode("utf-8", "replace")).lower()
                # An underscore marks a phrase, such as New_York.
                if WORD.fullmatch(word) and "_" not in word and np.isfinite(vector).all():
                    vectors_by_word.setdefault(word, vector)
                if len(vectors_by_word) == MAX_WORDS:
                    break
        return list(vectors_by_word), np.stack(list(vectors_by_word.values()))
    except (OSError, EOFError, ValueError, BadCompression) as error:
        raise UserError(
            f"{path.name} is not a whole word2vec file; give one in its text or binary format, "
            "which starts with a line of two numbers: words and dimensions."
        ) from error


def _entries(file: BufferedIOBase) -> Iterator[tuple[bytes, np.ndarray]]:
    words, size = map(int, file.readline(100).split())
    if not 1 <= size <= MAX_DIMENSIONS:
        raise ValueError(size)
    start = file.tell()
    try:  # nothing in the header says which of the two formats follows
        _text_entry(file, size)
        entry = _text_entry
    except ValueError:
        entry = _binary_entry
    file.seek(start)
    for _ in range(words):
        yield entry(file, size)


def _text_entry(file: BufferedIOBase, size: int) -> tuple[bytes, np.ndarray]:
    word, *numbers = file.readline(_MAX_LINE).rsplit(maxsplit=size)
    return word, np.array(numbers, dtype=np.float32).reshape(size)


def _binary_entry(file: BufferedIOBase, size: int) -> tuple[bytes, np.ndarray]:
    word = b""
    while (byte := file.read(1)) != b" ":
        word += byte
        if not byte or len(word) > 1000:
            raise EOFError
    return word.strip(), np.frombuffer(file.read(4 * size), dtype="<f4").reshape(size)


def _cluster(words: list[str], vectors: np.ndarray) -> list[str]:
    if len(words) <= BAG:
        return words
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    # Meaning is in a vector's direction. With thousands of clusters, k-means++ alone takes minutes.
    means = KMeans(BAG, init="random", n_init=1, max_iter=20, random_state=0)
    groups: dict[int, list[str]] = {}
    for word, cluster in zip(words, means.fit_predict(normalize(vectors)), strict=True):
        groups.setdefault(cluster, []).append(word)
    return [" ".join(group) for group in groups.values()]


def _find(vectors: str | None) -> Path:
    if vectors is not None:
        if not (path := Path(vectors).expanduser()).is_file():
            raise UserError(f"There is no file of word vectors at {vectors!r}; check the path.")
        return path
    folder = os.environ.get("CHARCNN_DATA")
    for path in sorted(Path(folder).expanduser().glob("*")) if folder else []:
        if path.is_file() and path.name.lower().startswith(("word2vec", "googlenews-vectors")):
            return path
    raise UserError(
        "bag-of-centroids needs word vectors: give --vectors a file in word2vec format, such as "
        "GoogleNews-vectors-negative300.bin.gz, or put that file in CHARCNN_DATA."
    )
