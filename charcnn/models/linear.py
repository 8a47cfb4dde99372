"""A linear model over a bag of ids. It holds the baselines that scikit-learn fits."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from charcnn.models.describe import Layer, sliding
from charcnn.models.fast.patches import Patches
from charcnn.models.network import Network
from charcnn.models.weights import count, noise
from charcnn.text.encoders import FIRST, Encoder


class Linear(Network):
    """Each id is embedded as its own vote for each class, and the head adds the votes up."""

    idf: Tensor
    orders: Tensor
    tfidf: Tensor

    @dataclass(frozen=True)
    class Options:
        pass

    def __init__(self, options: Options, encoder: Encoder, num_classes: int) -> None:
        super().__init__()
        self.weight = noise(encoder.size, num_classes)
        self.bias = nn.Parameter(torch.zeros(num_classes))
        # The fitter chooses these on the dev split, so they are stored with the weights.
        self.register_buffer("tfidf", torch.tensor(False))  # or else plain counts
        self.register_buffer("idf", torch.ones(encoder.size, 1))
        in_use = torch.ones(encoder.ids_per_position, dtype=torch.bool)
        self.register_buffer("orders", in_use)  # of n-gram

    def embed(self, ids: Tensor) -> Tensor:
        ids = ids * self.orders.repeat(ids.shape[1] // len(self.orders))
        weights = (ids >= FIRST).float()
        if self.tfidf:  # sublinear TF-IDF, scaled to length 1
            rows = torch.arange(len(ids), device=ids.device)[:, None] * len(self.weight)
            _, which, counts = (rows + ids).unique(return_inverse=True, return_counts=True)
            counts = counts[which]  # of each id in its own text
            values = weights * (1 + counts.log()) * self.idf[ids, 0]
            norms = (values.square() / counts).sum(dim=1, keepdim=True).sqrt()
            weights = values / counts / norms.clamp(min=1e-12)  # an id's copies share its value
        return nn.functional.embedding(ids, self.weight) * weights.unsqueeze(2)

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        return x.sum(dim=1) + self.bias

    def patched(self, x: Patches) -> Tensor:
        return x.sum() + self.bias

    def describe_votes(self, ids: Tensor) -> Tensor:
        used = self.orders.repeat(ids.shape[1] // len(self.orders))[:, None]
        return self.weight[ids] * used * (self.idf[ids] if self.tfidf else 1)

    def describe_layers(self, ids: Tensor) -> list[Layer]:
        votes = sliding("Votes", self.embed(ids), self.weight.numel(), field=1)
        return [votes, Layer("Output", self(ids)[0], count(self) - votes.parameters)]
