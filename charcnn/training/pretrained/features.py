"""What the head sees of the training texts: their n-grams, and the embedder's features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from charcnn.models.fast.bags import Bags
from charcnn.models.fast.distinct_words import Factored, factor, features
from charcnn.models.pretrained_convnet import Embedder
from charcnn.text.encoders import PAD
from charcnn.text.subwords import FIRST_WORD

MAX_VOTES = 2**23  # n-grams times classes; the commonest n-grams are kept
BLOCK_ROWS = 1024


class Counts:
    """The sparse matrix of each text's count of each id, kept as its factors."""

    def __init__(self, words: Bags, ngrams: Bags, pairs: Bags, num_ids: int) -> None:
        self.words, self.ngrams, self.pairs = words, ngrams, pairs
        self.words_t = words.transposed(len(ngrams))
        self.ngrams_t, self.pairs_t = ngrams.transposed(num_ids), pairs.transposed(num_ids)

    def __matmul__(self, by_id: Tensor) -> Tensor:
        return self.words @ (self.ngrams @ by_id) + self.pairs @ by_id

    def transposed_times(self, by_text: Tensor) -> Tensor:
        return (self.ngrams_t @ (self.words_t @ by_text)).add_(self.pairs_t @ by_text)


class Embeddings:
    """The dense matrix of the embedder's features, less their mean, and a last column of ones.

    It is kept in 16 bits, since a million rows would take a gigabyte in 32.
    """

    def __init__(self, values: Tensor) -> None:
        self.blocks = values.split(BLOCK_ROWS)
        self.mean = torch.stack([b.float().sum(dim=0) for b in self.blocks]).sum(dim=0) / len(
            values
        )
        self.mean[-1] = 0
        values -= self.mean
        sample = values[:: len(values) // 5000 + 1].float()
        self.covariance = sample.T @ sample / len(sample)

    def __matmul__(self, weights: Tensor) -> Tensor:
        return torch.cat([block.float() @ weights for block in self.blocks])

    def transposed_times(self, by_text: Tensor) -> Tensor:
        parts = zip(by_text.split(BLOCK_ROWS), self.blocks, strict=True)
        return torch.stack([part.T @ block.float() for part, block in parts]).sum(dim=0).T


@dataclass(frozen=True)
class Features:
    ids: Tensor  # of the columns of `counts`, sorted. Column 0, for PAD, counts all the others
    counts: Counts
    embeddings: Embeddings


def extract(embedder: Embedder, prepared: list[str], num_classes: int) -> Features:
    texts = factor(prepared)
    ids, ngrams, pairs = _columns(texts, MAX_VOTES // num_classes)
    counts = Counts(texts.words, ngrams, pairs, len(ids))
    values = torch.ones(len(prepared), embedder.projection.out_features + 1, dtype=torch.float16)
    done = 0
    for block in features(embedder, texts):
        values[done : done + len(block), :-1] = block
        done += len(block)
    return Features(ids, counts, Embeddings(values))


def _columns(texts: Factored, most: int) -> tuple[Tensor, Bags, Bags]:
    """The ids that get a column, and the texts' n-grams and pairs as numbers of columns."""
    ngrams, pairs = texts.ngrams, texts.pairs
    numbers, seen = pd.factorize(np.concatenate([ngrams.items, pairs.items]))
    of_ngrams, of_pairs = np.split(numbers, [len(ngrams.items)])
    occurrences = np.bincount(texts.words.items, minlength=len(ngrams)).repeat(ngrams.sizes)
    totals = np.bincount(of_ngrams, occurrences, len(seen)) + np.bincount(of_pairs, None, len(seen))
    kept = np.flatnonzero(may_vote(seen, totals))
    if len(kept) > most:
        kept = kept[np.argsort(-totals[kept], kind="stable")[:most]]
    kept = kept[np.argsort(seen[kept])]
    column = np.zeros(len(seen), np.int32)
    column[kept] = 1 + np.arange(len(kept))
    ids = torch.from_numpy(np.append(PAD, seen[kept])).int()
    return ids, Bags(column[of_ngrams], ngrams.offsets), Bags(column[of_pairs], pairs.offsets)


def may_vote(ids: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """A word or a pair that occurs once, such as a name, is not kept, not even as a hash."""
    return totals > (ids >= FIRST_WORD)
