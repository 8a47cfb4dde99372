"""The project's own network: three readers of the same character n-grams, whose votes are blended.

1. *Counted* votes: how much more often each n-gram occurs in one class than in others.
2. *Learnt* votes: a weight for each n-gram and class, found by gradient descent.
3. A *convolution* over vectors of the common n-grams, which alone can see what stands next to what.

Each is trained to answer on its own, so they make different mistakes. training/readers.py does
the counting and the blending. A stored model has the two tables of votes added into one.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.conv import Conv, max_pool
from charcnn.models.network import Network
from charcnn.models.parts import Kernels, Layer, count, sliding
from charcnn.models.patches import Patches
from charcnn.models.presets import limited
from charcnn.models.weights import kept, noise
from charcnn.text.encoders import FIRST, PAD
from charcnn.text.ngrams import Ngrams

WIDTH = 3  # a kernel reads the n-grams that start at three places


class NgramConvNet(Network):
    rarity: Tensor
    common: Tensor
    blend: Tensor
    counted: Tensor | None

    @dataclass(frozen=True)
    class Options:
        longest: int = limited(6, most=16)  # n-gram; up to six lengths from 1 to this are read
        buckets: int = limited(2**20, most=2**23)  # the most ids that n-grams are hashed to
        vectors: int = limited(2**17, most=2**21)  # how many of the commonest ids get a vector
        embedding: int = limited(32, most=256)
        filters: int = limited(64, most=1024)
        convolution: bool = True
        dropout: float = 0.65  # of n-grams; the pooled kernels get half of it

    def __init__(self, options: Options, encoder: Ngrams, classes: int) -> None:
        super().__init__()
        self.options, self.orders, self.classes = options, len(encoder.orders), classes
        # With fewer orders, there are fewer n-grams to spare.
        self.dropout = options.dropout * min(self.orders / 6, 1) ** 0.5
        rows = min(options.vectors, encoder.buckets // 4 + 1) if options.convolution else 1
        self.votes = noise(encoder.size, classes)
        self.vectors = noise(rows + 1, options.embedding)  # row 0 is unused
        self.bias = nn.Parameter(torch.zeros(classes))
        dilation = max(2 * max(encoder.orders) // 3, 1)  # so that those n-grams overlap a little
        self.conv = Conv(options.embedding, options.filters, WIDTH, dilation)
        self.field = (WIDTH - 1) * dilation + 1  # positions under a kernel
        self.output = nn.Linear(2 * options.filters, classes)
        self.register_buffer("rarity", torch.ones(encoder.size, 1))  # 0 for an id never seen
        self.register_buffer("common", torch.zeros(encoder.size, dtype=torch.bool))  # has a vector
        self.rarity[:FIRST], self.common[FIRST : FIRST + rows] = 0, True
        self.register_buffer("blend", torch.ones(3))  # of learnt, convolution and counted
        self.register_buffer("counted", None, persistent=False)

    def embed(self, ids: Tensor) -> Tensor:
        votes = F.embedding(ids, self.votes) * self._amounts(ids).unsqueeze(2)
        rows = self._vector_rows(ids)
        vectors = F.embedding(rows, self.vectors) * (rows > 0).unsqueeze(2)
        return torch.cat([votes, vectors], dim=2)  # (batch, positions * orders, classes + width)

    def stem(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (-1, self.orders)).sum(dim=2)  # the n-grams that start at one place

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        votes, vectors = x[..., : self.classes].sum(dim=1), x[..., self.classes :]
        return self._readers(votes, self._pool(vectors, mask)) @ self.blend[:2]

    def forward(self, ids: Tensor) -> Tensor:
        """In training, each reader's own logits: (batch, classes, readers)."""
        each = self.each_reader(ids).float()
        return each if self.training else (each * self.blend[: each.shape[2]]).sum(dim=2)

    def each_reader(self, ids: Tensor) -> Tensor:
        """The same sums as `embed` and `stem`, made without a copy of every n-gram's row."""
        amounts, rows = self._amounts(ids), self._vector_rows(ids).view(-1, self.orders)
        shown = torch.ones_like(amounts)
        if self.training:
            shown = (torch.rand_like(amounts) >= self.dropout) / (1 - self.dropout)
        votes = _bags(self.votes, ids, amounts * shown)
        vectors = _bags(self.vectors, rows, shown.view_as(rows) * (rows > 0))
        each = self._readers(votes, self._pool(vectors.unflatten(0, (len(ids), -1)), ids != PAD))
        if self.counted is None or self.training:
            return each
        return torch.cat([each, _bags(self.counted, ids, amounts).unsqueeze(2)], dim=2)

    def patched(self, x: Patches) -> Tensor:
        x = x.through(self.stem, self.orders, self.orders)
        found = x.through(lambda x: self._convolve(x[..., self.classes :]), self.field)
        pooled = _beside(found.max(), found.sum(), torch.tensor(len(x.base)))
        return self._readers(x.sum()[:, : self.classes], pooled) @ self.blend[:2]

    def sparse_parameters(self) -> list[tuple[Tensor, float]]:
        return [(self.votes, 0.12), (self.vectors, 0.03)]

    @torch.no_grad()
    def start_from(self, rarity: Tensor, common: Tensor, counted: Tensor) -> None:
        """Take what was counted in the training texts, and begin with nothing learnt."""
        self.rarity, self.common, self.counted = rarity, common, counted
        self.votes.zero_()
        self.vectors.mul_(0.001)

    @torch.no_grad()
    def settle(self) -> None:
        if self.counted is not None:
            self.votes.mul_(self.blend[0]).add_(self.counted, alpha=self.blend[2].item())
            self.bias.mul_(self.blend[0])
            self.blend[0], self.blend[2], self.counted = 1, 0, None

    def describe_kernels(self) -> Kernels | None:
        def frames(ids: Tensor) -> Tensor:
            return self.stem(self.embed(ids))[..., self.classes :]

        return Kernels([self.conv], frames) if self.options.convolution else None

    def describe_votes(self, ids: Tensor) -> Tensor:
        return self.votes[ids] * self.rarity[ids]

    def describe_layers(self, ids: Tensor) -> list[Layer]:
        x, step = self.stem(self.embed(ids)), self.orders
        votes, vectors = x[..., : self.classes], x[..., self.classes :]
        found = [sliding("Votes, straight to the output", votes, self.votes.numel(), step, step)]
        if self.options.convolution:
            field = self.field * step
            found += [
                sliding("N-gram vectors", vectors, self.vectors.numel(), step, step),
                sliding("Convolution", self._convolve(vectors), count(self.conv), field, step),
                Layer("Pooled", self._pool(vectors, ids != PAD)[0]),
            ]
        return [*found, Layer("Output", self(ids)[0], count(self.output) + self.classes)]

    def _readers(self, votes: Tensor, pooled: Tensor) -> Tensor:
        read = torch.zeros_like(votes)
        if self.options.convolution:
            read = self.output(F.dropout(pooled, self.dropout / 2, self.training))
        return torch.stack([votes + self.bias, read.float()], dim=2)

    def _convolve(self, vectors: Tensor) -> Tensor:
        return self.conv(F.pad(vectors, (0, 0, 0, self.field - 1))).relu()

    def _pool(self, vectors: Tensor, mask: Tensor) -> Tensor:
        if not self.options.convolution:
            return vectors.new_empty(0)
        mask = mask[:, :: self.orders, None]
        found = self._convolve(vectors) * mask  # (batch, positions, filters)
        return _beside(max_pool(found, found.shape[1])[:, 0], found.sum(dim=1), mask.sum(dim=1))

    def _amounts(self, ids: Tensor) -> Tensor:
        """How much each n-gram's vote counts: more if it is rare, less in a long text."""
        return F.normalize(_at(self.rarity, ids), dim=1)

    def _vector_rows(self, ids: Tensor) -> Tensor:
        common, last = self.common, len(self.vectors) - 1
        return _at(kept(common, "rows", lambda: (common.cumsum(0) * common).clamp(max=last)), ids)


def _beside(strongest: Tensor, total: Tensor, positions: Tensor) -> Tensor:
    """Each kernel's strongest response, beside how much it responds overall."""
    return torch.cat([strongest, 0.3 * total / positions.clamp(min=1).sqrt()], dim=1)


def _bags(table: Tensor, rows: Tensor, amounts: Tensor) -> Tensor:
    """For each line of `rows`, the weighted sum of those rows of the table."""
    if not torch.is_grad_enabled():
        return F.embedding_bag(rows, table.detach(), mode="sum", per_sample_weights=amounts)
    used = amounts != 0  # the others would each cost a row of the gradient
    sizes, at = used.sum(dim=1), used.flatten().nonzero().flatten()
    starts, amounts = sizes.cumsum(0) - sizes, _at(amounts, at)
    return F.embedding_bag(
        _at(rows, at), table, starts, mode="sum", sparse=True, per_sample_weights=amounts
    )


def _at(values: Tensor, places: Tensor) -> Tensor:
    return values.flatten().index_select(0, places.flatten()).view(places.shape)  # a faster `take`
