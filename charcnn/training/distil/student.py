"""Knowledge distillation: the embedder learns to give each text its teachers' vector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.models.fast.bags import Bags
from charcnn.models.fast.distinct_words import Factored, factor, features
from charcnn.models.pretrained_convnet import Embedder
from charcnn.text.encoders import PAD, pad
from charcnn.text.subwords import FIRST_WORD, NUM_IDS, ORDERS, split_words, word_ids

HELD_OUT = 0.01  # of the texts, to measure the student on
WORD_PREFERENCE = 4  # one row for a whole word does the work of several for its n-grams


@dataclass(frozen=True)
class Recipe:
    vectors: int = 130_000
    embedding: int = 192
    filters: int = 96
    features: int = 256
    epochs: int = 10
    batch_size: int = 512
    learning_rate: float = 3e-3  # Adam's
    table_learning_rate: float = 0.05  # row-wise Adagrad's
    dropout: float = 0.1  # of n-grams


def targets_from(teachers: Sequence[np.ndarray], size: int) -> Tensor:
    """The first principal components of the teachers' vectors, with an equal say for each."""
    centred = []
    for vectors in teachers:
        x = F.normalize(torch.from_numpy(vectors).float())
        centred.append(F.normalize(x - x.mean(dim=0)))
    joined = torch.cat(centred, dim=1)
    components = torch.linalg.eigh(joined.T @ joined).eigenvectors.flip(1)[:, :size]
    return F.normalize(joined @ components)


def teach(
    prepared: Sequence[str], targets: Tensor, recipe: Recipe, say: Callable[[str], None]
) -> tuple[Embedder, float]:
    """A new embedder, and its mean cosine to the targets of texts that it was not taught."""
    rng, held_out = np.random.default_rng(0), max(int(HELD_OUT * len(prepared)), 1)
    texts, unseen = factor(prepared[held_out:]), factor(prepared[:held_out])
    student = Student(_commonest_ids(prepared, texts, recipe.vectors), texts, recipe)
    for epoch in range(recipe.epochs):
        batches = _batches(texts.words.sizes, recipe.batch_size, rng)
        for step, rows in enumerate(batches):
            done = (epoch + step / len(batches)) / recipe.epochs
            student.step(texts.words[rows], targets[held_out + rows], done, rng)
        embedder = student.quantised()
        outputs = torch.cat(list(features(embedder, unseen)))
        cosine = F.cosine_similarity(outputs, targets[:held_out]).mean().item()
        say(f"Epoch {epoch + 1} of {recipe.epochs}: cosine {cosine:.3f} on held-out texts.")
    return embedder, cosine


class Student:
    """An embedder whose table is kept in floats while it learns."""

    def __init__(self, ids: Tensor, texts: Factored, recipe: Recipe) -> None:
        rows = texts.ngrams.among(ids)
        self.recipe, self.ngrams = recipe, rows.only(rows.items != 0)
        self.embedder = Embedder(len(ids), recipe.embedding, recipe.filters, recipe.features)
        self.embedder.ids = ids
        self.table = torch.zeros(len(ids), recipe.embedding)
        self.squares = torch.zeros(len(ids))  # Adagrad's sum of each row's squared gradients
        self.adam = torch.optim.Adam(self.embedder.parameters())

    def step(self, words: Bags, targets: Tensor, done: float, rng: np.random.Generator) -> None:
        words, distinct = words.compacted(len(self.ngrams))
        ngrams = self.ngrams[distinct]
        ngrams = ngrams.only(rng.random(len(ngrams.items)) >= self.recipe.dropout)
        vectors = (ngrams @ self.table / (1 - self.recipe.dropout)).requires_grad_()
        numbers = torch.from_numpy(pad(words.items + 1, words.sizes))
        with torch.autocast("cpu", torch.bfloat16):
            x = F.embedding(numbers, F.pad(vectors, (0, 0, 1, 0)))
            outputs = self.embedder(x, numbers != PAD)
        self.adam.zero_grad()
        (outputs - targets).square().sum(dim=1).mean().backward()

        schedule = min(50 * done + 0.02, 1, 2 * (1 - done))  # warm up, hold, then fall to 0
        self.adam.param_groups[0]["lr"] = self.recipe.learning_rate * schedule
        self.adam.step()
        assert vectors.grad is not None
        self._adagrad(ngrams, vectors.grad, self.recipe.table_learning_rate * schedule)

    def quantised(self) -> Embedder:
        """Sixteen even levels, over the range that is best for a Gaussian of each row's spread."""
        scales = 0.335 * self.table.square().mean(dim=1, keepdim=True).sqrt()
        levels = (self.table / scales.clamp(min=1e-12) + 7.5).round().clamp(0, 15).byte()
        low, high = levels.chunk(2, dim=1)
        self.embedder.table, self.embedder.scales = low | high << 4, scales
        return self.embedder

    def _adagrad(self, ngrams: Bags, word_grads: Tensor, learning_rate: float) -> None:
        ngrams, used = ngrams.compacted(len(self.table))
        rows, grads = torch.from_numpy(used), ngrams.transposed(len(used)) @ word_grads
        self.squares[rows] += grads.norm(dim=1).square() / grads.shape[1]
        grads *= -learning_rate / (self.squares[rows, None].sqrt() + 1e-10)
        self.table.index_add_(0, rows, grads)


def _commonest_ids(prepared: Sequence[str], texts: Factored, how_many: int) -> Tensor:
    """PAD, and the ids of the commonest words and n-grams."""
    occurrences = np.bincount(texts.words.items, minlength=len(texts.ngrams))
    counts = np.bincount(texts.ngrams.items, occurrences.repeat(texts.ngrams.sizes), NUM_IDS)
    counts[FIRST_WORD:] *= WORD_PREFERENCE
    words = split_words(list({chunk for text in prepared for chunk in text.split()}))
    too_short = word_ids(words.letters(), words.hashes())[:, np.flatnonzero(ORDERS < 3)]
    counts[too_short] = 0
    seen = np.flatnonzero(counts)
    commonest = seen[np.argsort(-counts[seen], kind="stable")[: how_many - 1]]
    return torch.from_numpy(np.sort(np.append(commonest, PAD))).int()


def _batches(lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Texts of like length together, so that little is padding."""
    by_length = np.argsort(lengths + 3 * rng.random(len(lengths)))
    batches = np.array_split(by_length, len(lengths) // size + 1)
    return [batches[i] for i in rng.permutation(len(batches))]
