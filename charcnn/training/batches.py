"""What the network is shown in one epoch. It follows from the seed and the epoch's number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MIN_PIECE = 16
POOL = 40  # batches whose rows are sorted by length together


@dataclass(frozen=True)
class Examples:
    texts: list[str]  # prepared by the encoder
    classes: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    def lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self.texts), dtype=np.int64, count=len(self))

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples([self.texts[i] for i in rows], self.classes[rows])

    def with_pieces(self) -> "Examples":
        """These examples, followed by a random piece of each."""
        pieces = crop(self.texts, 1, np.random.default_rng(0), shortest=8)
        return Examples(self.texts + pieces, np.tile(self.classes, 2))


def crop(
    texts: Sequence[str], share: float, rng: np.random.Generator, shortest: int = MIN_PIECE
) -> list[str]:
    """Cut a share of the texts to random pieces, as many of 20 to 40 characters as of 80 to 160."""
    pieces = list(texts)
    chosen = np.flatnonzero(rng.random(len(texts)) < share).tolist()
    lengths = np.array([len(texts[i]) for i in chosen], dtype=np.int64)
    wanted = shortest * (lengths / shortest) ** rng.random(len(chosen))
    sizes = np.minimum(wanted.round().astype(np.int64), lengths)
    # A text that someone is typing is a beginning, so beginnings get more than their share.
    starts = rng.integers(lengths - sizes + 1) * (rng.random(len(chosen)) > 0.25)
    for i, start, size in zip(chosen, starts, sizes, strict=True):
        pieces[i] = texts[i][start : start + size]
    return pieces


def join(examples: Examples, share: float, limit: int, rng: np.random.Generator) -> list[str]:
    """Lengthen a share of the texts with others of their class, to at most `limit` characters."""
    texts = list(examples.texts)
    for label in np.unique(examples.classes) if share else []:
        rows = np.flatnonzero(examples.classes == label)
        for i in rows[rng.random(len(rows)) < share]:
            others = rng.choice(rows, rng.integers(1, 6))
            texts[i] = " ".join(examples.texts[j] for j in (i, *others))[:limit]
    return texts


def batches(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Every row once, in shuffled batches of like length, so that little of a batch is padding."""
    order = rng.permutation(len(lengths))
    grouped = []
    for start in range(0, len(order), size * POOL):
        pool = order[start : start + size * POOL]
        pool = pool[np.argsort(lengths[pool], kind="stable")]
        grouped += np.array_split(pool, -(-len(pool) // size))
    return [grouped[i] for i in rng.permutation(len(grouped))]


def class_weights(classes: np.ndarray, count: int) -> np.ndarray:
    """For each class, the factor that lifts it to half an even share, if it has less than that."""
    rows = np.bincount(classes, minlength=count).clip(min=1)
    return (rows.mean() / 2 / rows).clip(min=1)
