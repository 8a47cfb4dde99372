"""The head's three readers: learnt votes, counted votes, and a layer on the embedder's features."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from charcnn.text.subwords import FIRST_PAIR, FIRST_WORD
from charcnn.training.pretrained import logistic
from charcnn.training.pretrained.features import Features, may_vote

NAMES = ("learnt_votes", "counted_votes", "pretrained_features")
# A word has some twenty n-grams, so its whole and its pair would otherwise be drowned out.
WORD_WEIGHT, PAIR_WEIGHT = 3.0, 5.0
# The L2 penalties slide from the first value to the second: few rows say little of each n-gram.
FEW_ROWS, MANY_ROWS = 100, 10_000
VOTE_PENALTY, FEATURE_PENALTY, BIAS_PENALTY = (0.6, 0.1), (0.15, 0.4), 0.3
SMOOTHING = 0.2  # added to each count, for naive Bayes
NB_ROWS = 2000  # counts from this many rows are half trusted


@dataclass(frozen=True)
class Readers:
    idf: Tensor  # (ids, 1)
    learnt: Tensor  # (ids, classes)
    counted: Tensor  # (ids, classes)
    output: Tensor  # (features + 1, classes)

    def logits(self, x: Features) -> Tensor:
        """Each reader's own, (texts, classes, readers)."""
        norms = _norms(x, self.idf)
        logits = torch.empty(len(norms), self.output.shape[1], len(NAMES))
        for i, votes in enumerate([self.learnt, self.counted]):
            logits[:, :, i] = (x.counts @ (votes * self.idf)).div_(norms)
        logits[:, :, -1] = x.embeddings @ self.output
        return logits


def fit(x: Features, classes: Tensor, row_weights: Tensor, num_classes: int) -> Readers:
    """Learn from the rows whose weight is over 0."""
    taught = (row_weights > 0).float()[:, None]
    by_class = x.counts.transposed_times(torch.eye(num_classes)[classes].mul_(taught))
    totals = by_class.sum(dim=1, keepdim=True)
    votes = torch.from_numpy(may_vote(x.ids.numpy(), totals[:, 0].numpy()))[:, None]
    votes[0] = False
    counted = _naive_bayes(by_class * votes) * votes * (taught.sum() / (taught.sum() + NB_ROWS))

    # As in NBSVM (Wang and Manning 2012), an n-gram counts more if it tells the classes apart.
    telling = (counted.square().mean(dim=1, keepdim=True).sqrt() + 0.1) ** 0.5
    kind = torch.where(x.ids >= FIRST_PAIR, PAIR_WEIGHT, WORD_WEIGHT).where(x.ids >= FIRST_WORD, 1)
    idf = (taught.sum() / totals).log1p() * telling * kind[:, None]
    # An n-gram without a vote still lengthens its text's vector, as one that was seen once does.
    idf = idf.where(votes, taught.sum().log1p() * telling[votes | (totals == 0)].median())

    vote_penalty = _sliding(VOTE_PENALTY, taught)
    norms, scale = _norms(x, idf), idf * votes
    curvature = logistic.CURVATURE * scale**2 * totals * (row_weights @ norms**-2 / taught.sum())
    ngrams = logistic.Block(
        times=lambda w: (x.counts @ (w * scale)).div_(norms),
        transposed_times=lambda errors: x.counts.transposed_times(errors / norms).mul_(scale),
        penalty=torch.full_like(idf, vote_penalty),
        precondition=(curvature + vote_penalty).reciprocal().mul,
    )
    penalty = torch.full((len(x.embeddings.mean), 1), _sliding(FEATURE_PENALTY, taught))
    penalty[-1] = BIAS_PENALTY
    hessian = logistic.CURVATURE * row_weights.sum() * x.embeddings.covariance
    hessian += penalty[:, 0].diag()
    features = logistic.Block(
        x.embeddings.__matmul__, x.embeddings.transposed_times, penalty, hessian.inverse().matmul
    )
    learnt, output = logistic.fit([ngrams, features], classes, row_weights, num_classes)
    return Readers(idf, learnt, counted, output)


def _naive_bayes(by_class: Tensor) -> Tensor:
    """Log-likelihoods about their mean, as if every class had the same amount of text."""
    totals = by_class.sum(dim=0).clamp(min=1)
    logs = (by_class * (totals.mean() / totals)).add_(SMOOTHING).log_()
    return logs - logs.mean(dim=1, keepdim=True)


def _norms(x: Features, idf: Tensor) -> Tensor:
    return (x.counts @ idf**2).sqrt().clamp(min=1e-6)


def _sliding(ends: tuple[float, float], taught: Tensor) -> float:
    return float(np.interp(np.log1p(float(taught.sum())), np.log([FEW_ROWS, MANY_ROWS]), ends))
