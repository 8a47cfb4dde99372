"""Stacking: held-out rows decide how much each reader counts. Few rows change little."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.training.minimise import minimise

USUAL_WEIGHTS = (1.2, 0.3, 1.2)  # of learnt votes, counted votes and the embedder's features
# The priors' standard deviations.
WEIGHT_SPREAD, SCALE_SPREAD, POWER_SPREAD, BIAS_SPREAD = 0.7, 0.3, 0.1, 0.15
COVARIANCE_ROWS = 5  # for each class; with fewer, mixing would mute the classes that have no row


class Blend(NamedTuple):
    weights: Tensor  # (readers,)
    mixing: Tensor  # (classes, classes)
    bias: Tensor  # (classes,)

    def __call__(self, logits: Tensor) -> Tensor:
        """(texts, classes, readers) to (texts, classes)."""
        return logits @ self.weights @ self.mixing + self.bias


def usual(num_classes: int) -> Blend:
    return Blend(torch.tensor(USUAL_WEIGHTS), torch.eye(num_classes), torch.zeros(num_classes))


def fit(logits: Tensor, classes: Tensor, row_weights: Tensor) -> Blend:
    """The blend that makes the true classes likeliest.

    The mixing is a power of the logits' covariance. Where classes lie in a row, as stars do, it
    lets neighbours share their evidence. At the power 0 it changes nothing.
    """
    start = usual(logits.shape[1])
    variances, axes = torch.linalg.eigh((logits @ start.weights).T.cov(correction=0))
    variances = (variances / variances.max().clamp(min=1e-12)).clamp(min=1e-3)
    if len(logits) < COVARIANCE_ROWS * len(variances):
        variances = torch.ones_like(variances)

    def blend(numbers: Tensor) -> Blend:
        shifts, scale, power, bias = numbers.float().split([3, 1, 1, len(start.bias)])
        weights = start.weights * (WEIGHT_SPREAD * shifts + SCALE_SPREAD * scale).exp()
        mixing = axes * variances ** (POWER_SPREAD * power) @ axes.T
        return Blend(weights, mixing, BIAS_SPREAD * bias)

    def loss(numbers: Tensor) -> Tensor:
        misses = F.cross_entropy(blend(numbers)(logits), classes, reduction="none")
        return misses.double() @ row_weights.double() + numbers @ numbers / 2

    return blend(minimise(loss, 5 + len(start.bias)))
