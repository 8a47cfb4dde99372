"""The pretrained ConvNet's answers, with the work for each distinct word done once.

N-grams stay inside words, so the matrix (texts, n-grams) is the product of (texts, distinct words)
and (distinct words, n-grams), which together are a tenth of its size. The convolution factors too:
each distinct word is multiplied by the kernels' three taps once, and a window adds three rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.models.fast.bags import Bags, slices
from charcnn.models.pretrained_convnet import WIDTH, Embedder
from charcnn.text.encoders import FIRST
from charcnn.text.subwords import pair_ids, split_words, word_ids

# Work is done in blocks that fit a CPU's cache.
BLOCK_CHARACTERS, BLOCK_ROWS = 2**17, 1024
MAX_DISTINCT_WORDS = 100_000  # whose vectors are in memory at once


@dataclass(frozen=True)
class Factored:
    """Some texts' ids, as `Subwords.units` gives them, with each distinct word's only once."""

    words: Bags  # for each text, its words' numbers
    ngrams: Bags  # for each distinct word, its ids
    pairs: Bags  # for each text, the ids of its word pairs


class _Words(NamedTuple):
    numbers: np.ndarray  # of each word of the texts, among the distinct ones
    pairs: np.ndarray
    counts: np.ndarray  # of words in each text
    letters: np.ndarray  # of each distinct word
    hashes: np.ndarray


def factor(prepared: Sequence[str]) -> Factored:
    words = _words(prepared, np.fromiter(map(len, prepared), int, len(prepared)) + 1)
    ngrams = _ngrams(words.letters, words.hashes)
    return Factored(
        Bags.of(words.numbers, words.counts), ngrams, Bags.of(words.pairs, words.counts)
    )


@torch.no_grad()
def features(embedder: Embedder, texts: Factored) -> Iterator[Tensor]:
    """The embedder's output, for one block of the texts after another."""
    rows = texts.ngrams.among(embedder.ids)
    rows, used = rows.only(rows.items != 0).compacted(len(embedder.ids))
    table = _empty(len(used), embedder.conv.weight.shape[2])
    for some in slices(np.ones(len(used), int), BLOCK_ROWS):
        table[some] = embedder.vectors(torch.from_numpy(used[some]))
    for words, ngrams in _few_enough(texts.words, rows):
        vectors, taps = _vectors_and_taps(embedder, ngrams, table)
        for _, block in words.blocks(8 * BLOCK_ROWS):
            num_words = torch.from_numpy(block.sizes)
            yield embedder.features(block @ vectors, _response_sums(block, taps), num_words)


def _words(prepared: Sequence[str], sizes: np.ndarray) -> _Words:
    """Divide and conquer: the distinct words of some blocks of the texts, and then of those."""
    blocks = slices(sizes, max(BLOCK_CHARACTERS, sizes.sum() // 32))
    if len(blocks) == 1 or sizes.sum() < 2 * BLOCK_CHARACTERS:
        words = split_words(prepared)
        hashes = words.hashes()
        numbers, example = _distinct(hashes)
        pairs = pair_ids(hashes, words.counts)
        return _Words(numbers, pairs, words.counts, words.letters(example), hashes[example])
    parts = [_words(prepared[block], sizes[block]) for block in blocks]
    numbers, pairs, counts, letters, hashes = map(np.concatenate, zip(*parts, strict=True))
    merged, example = _distinct(hashes)
    firsts = np.cumsum([0, *(len(part.hashes) for part in parts[:-1])], dtype=np.int32)
    numbers += firsts.repeat([len(part.numbers) for part in parts])
    return _Words(merged.take(numbers), pairs, counts, letters[example], hashes[example])


def _distinct(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each hash, equal for equal hashes, and a position of each number."""
    numbers, distinct = pd.factorize(hashes)
    example = np.empty(len(distinct), np.intp)
    example[numbers] = np.arange(len(numbers))
    return numbers.astype(np.int32), example


def _ngrams(letters: np.ndarray, hashes: np.ndarray) -> Bags:
    items, sizes = [], []
    for block in slices(np.ones(len(hashes), int), BLOCK_ROWS):
        ids = np.ascontiguousarray(word_ids(letters[block], hashes[block]))
        real = ids >= FIRST
        items.append(ids[real])
        sizes.append(real.sum(axis=1))
    return Bags.of(np.concatenate(items), np.concatenate(sizes))


def _few_enough(words: Bags, ngrams: Bags) -> Iterator[tuple[Bags, Bags]]:
    """Halve the texts until each part's distinct words fit in memory."""
    if len(ngrams) <= MAX_DISTINCT_WORDS or len(words) == 1:
        yield words, ngrams
        return
    for half in (slice(len(words) // 2), slice(len(words) // 2, None)):
        some, used = words[half].compacted(len(ngrams))
        yield from _few_enough(some, ngrams[used])


def _vectors_and_taps(embedder: Embedder, ngrams: Bags, table: Tensor) -> tuple[Tensor, Tensor]:
    """Each distinct word's vector, and its products with the kernels' taps, then a blank word's."""
    conv = embedder.conv
    weight = conv.weight.transpose(0, 1).flatten(0, 1)  # (WIDTH * filters, embedding)
    bias = F.pad(conv.bias, (0, len(weight) - len(conv.bias)))  # it goes with the first tap
    vectors, taps = _empty(len(ngrams), table.shape[1]), _empty(len(ngrams) + 1, len(weight))
    for words, block in ngrams.blocks(16 * BLOCK_ROWS):
        vectors[words] = block @ table
        torch.addmm(bias, vectors[words], weight.T, out=taps[words])
    taps[-1] = bias
    return vectors, taps.view(-1, WIDTH, len(conv.bias))


def _response_sums(words: Bags, taps: Tensor) -> Tensor:
    """For each text, the sum over its windows of the kernels' ReLUs."""
    blank, sizes = len(taps) - 1, words.sizes
    # Two blanks follow each text. Its windows start one place before it, and at each of its words.
    line = np.full(len(words.items) + 2 * len(words) + 1, blank, np.int32)
    text_of_word = np.arange(len(words)).repeat(sizes)
    line[np.arange(len(words.items)) + 2 * text_of_word + 1] = words.items
    starts = np.arange(len(words.items) + len(words)) + np.arange(len(words)).repeat(sizes + 1)
    rows = np.stack([line.take(starts + tap) * WIDTH + tap for tap in range(WIDTH)], axis=1)
    responses = F.embedding_bag(torch.from_numpy(rows), taps.flatten(0, 1), mode="sum").relu_()
    return Bags.of(np.arange(len(rows), dtype=np.int32), sizes + 1) @ responses


def _empty(*shape: int) -> Tensor:
    """NumPy asks the system for huge pages, which makes a large array's first use much quicker."""
    return torch.from_numpy(np.empty(shape, np.float32))
