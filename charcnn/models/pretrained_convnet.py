"""A ConvNet that has read English already, under a linear head that is fitted to the user's rows.

1. The *embedder* is pretrained. A word's vector is the sum of its character n-grams' vectors, a
   convolution reads three words at a time, and their sums become one vector for the whole text.
2. Each n-gram of the user's own texts also *votes* for each class, as in TF-IDF. That carries
   other languages, names and codes, of which the embedder knows nothing.

fast/pretrained_convnet.py gives the same answers sooner. training/pretrained/ fits the head.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from safetensors.torch import load
from torch import Tensor, nn

from charcnn import paths
from charcnn.models.conv import Conv
from charcnn.models.describe import Kernels, Layer, sliding
from charcnn.models.network import Network
from charcnn.models.weights import count
from charcnn.text.encoders import FIRST, PAD
from charcnn.text.subwords import SLOTS, Subwords

BUNDLED = paths.ASSETS / "pretrained" / "model.safetensors"
WIDTH = 3  # words under a kernel


class Embedder(nn.Module):
    """The pretrained part. Its table has two 4-bit numbers a byte, and a scale for each row."""

    ids: Tensor
    table: Tensor
    scales: Tensor

    def __init__(self, vectors: int, embedding: int, filters: int, features: int) -> None:
        super().__init__()
        self.register_buffer("ids", torch.zeros(vectors, dtype=torch.int32))  # of each row, sorted
        self.register_buffer("table", torch.zeros(vectors, embedding // 2, dtype=torch.uint8))
        self.register_buffer("scales", torch.zeros(vectors, 1))  # 0 in row 0, which is for PAD
        self.conv = Conv(embedding, filters, WIDTH)
        self.projection = nn.Linear(embedding + filters, features)

    @staticmethod
    def shaped_like(weights: Mapping[str, Tensor], prefix: str = "") -> "Embedder":
        filters, _, embedding = weights[f"{prefix}conv.weight"].shape
        vectors, features = len(weights[f"{prefix}ids"]), len(weights[f"{prefix}projection.bias"])
        return Embedder(vectors, embedding, filters, features)

    def vectors(self, rows: Tensor) -> Tensor:
        packed = F.embedding(rows, self.table)
        levels = torch.cat([packed & 15, packed >> 4], dim=-1).float()
        return levels.sub_(7.5).mul_(F.embedding(rows, self.scales))

    def convolve(self, words: Tensor) -> Tensor:
        """(batch, words + 1, filters). The first window begins just before the text."""
        return self.conv(F.pad(words, (0, 0, 1, WIDTH - 1))).relu()

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        """(batch, words, embedding) to (batch, features). `mask` is False past a text's end."""
        responses = self.convolve(words) * F.pad(mask, (1, 0), value=True).unsqueeze(2)
        return self.features(words.sum(dim=1), responses.sum(dim=1), mask.sum(dim=1))

    def features(self, word_sums: Tensor, response_sums: Tensor, num_words: Tensor) -> Tensor:
        pooled = torch.cat([word_sums, response_sums], dim=1) / (num_words[:, None] + 1).sqrt()
        x = self.projection(pooled)
        return x / (1 + x.square().sum(dim=1, keepdim=True)).sqrt()  # its length stays under 1


class PretrainedConvNet(Network):
    ids: Tensor
    idf: Tensor

    @dataclass(frozen=True)
    class Options:
        """None: the sizes follow from the pretrained weights and from the training texts."""

    def __init__(self, options: Options, encoder: Subwords, num_classes: int) -> None:
        super().__init__()
        self.num_classes = num_classes
        self.assemble(Embedder(vectors=1, embedding=2, filters=1, features=1), num_ids=1)

    def assemble(self, embedder: Embedder, num_ids: int) -> None:
        """Put a fresh head on an embedder."""
        self.embedder = embedder
        self.output = nn.Linear(embedder.projection.out_features, self.num_classes)
        # Row 0 stands for every id that has no row of its own, and it has no vote.
        self.register_buffer("ids", torch.zeros(num_ids, dtype=torch.int32))
        self.register_buffer("idf", torch.ones(num_ids))
        self.votes = nn.Parameter(torch.zeros(num_ids, self.num_classes))

    def resize(self, weights: Mapping[str, Tensor]) -> None:
        self.assemble(Embedder.shaped_like(weights, "embedder."), len(weights["ids"]))

    def embed(self, ids: Tensor) -> Tensor:
        rows = find_rows(self.ids, ids)
        tf_idf = F.normalize(self.idf[rows] * (ids >= FIRST), dim=1)
        votes = F.embedding(rows, self.votes) * tf_idf.unsqueeze(2)
        vectors = self.embedder.vectors(find_rows(self.embedder.ids, ids))
        return torch.cat([votes, vectors], dim=2)  # (batch, words * SLOTS, classes + embedding)

    def stem(self, x: Tensor) -> Tensor:
        return x.unflatten(1, (-1, SLOTS)).sum(dim=2)  # each word is the sum of its n-grams

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        votes, words = x[..., : self.num_classes], x[..., self.num_classes :]
        return votes.sum(dim=1) + self.output(self.embedder(words, mask[:, ::SLOTS]))

    def describe_kernels(self) -> Kernels:
        return Kernels([self.embedder.conv], self._word_vectors)

    def describe_votes(self, ids: Tensor) -> Tensor:
        rows = find_rows(self.ids, ids)
        return self.votes[rows] * self.idf[rows].unsqueeze(2)

    def describe_layers(self, ids: Tensor) -> list[Layer]:
        embedder, words = self.embedder, self._word_vectors(ids)
        votes = self.stem(self.embed(ids))[..., : self.num_classes]
        firsts = SLOTS * torch.arange(words.shape[1] + 1)  # id 0 of a word is its pair's

        def sees(before: int, after: int) -> Tensor:
            starts = (firsts - before * SLOTS).clamp(min=0) + 1
            return torch.stack([starts, firsts + (after + 1) * SLOTS], dim=1)

        features = embedder(words, ids[:, ::SLOTS] != PAD)
        return [
            sliding("Votes, straight to the output", votes, self.votes.numel(), SLOTS, SLOTS),
            Layer("Word vectors", words[0], 2 * embedder.table.numel(), sees(0, 0)[:-1]),
            Layer("Convolution", embedder.convolve(words)[0], count(embedder.conv), sees(1, 1)),
            Layer("The text's vector", features[0], count(embedder.projection)),
            Layer("Output", self(ids)[0], count(self.output)),
        ]

    def num_weights(self) -> int:
        return count(self) + 2 * self.embedder.table.numel()

    def _word_vectors(self, ids: Tensor) -> Tensor:
        rows, each = find_rows(self.embedder.ids, ids).unique(return_inverse=True)
        sums = F.embedding_bag(each.view(-1, SLOTS), self.embedder.vectors(rows), mode="sum")
        return sums.unflatten(0, (len(ids), -1))


def bundled_embedder() -> Embedder:
    weights = load(BUNDLED.read_bytes())
    with torch.device("meta"):  # no time is spent on weights that are about to be replaced
        embedder = Embedder.shaped_like(weights)
    embedder.load_state_dict(weights, assign=True)
    return embedder.requires_grad_(False)


def find_rows(sorted_ids: Tensor, ids: Tensor) -> Tensor:
    """Where each id is among `sorted_ids`, or 0 if it is not there."""
    rows = torch.searchsorted(sorted_ids, ids.int()).clamp(max=len(sorted_ids) - 1)
    return rows * (sorted_ids[rows] == ids)
