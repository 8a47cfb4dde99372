"""What a pretrained ConvNet would answer without one of its examples, found with no second fit.

Its head is a logistic regression, so one Newton step from the fitted weights comes close to the
weights without a row (Pregibon 1981; influence functions, Koh and Liang 2017). With few rows the
step is quickest on their Gram matrix, which holds each pair's dot product of features.
It is for a model of few rows, fitted without cross-validation.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax

from charcnn import inference
from charcnn.classifier import Classifier
from charcnn.models.fast.bags import Bags
from charcnn.models.fast.distinct_words import factor, features
from charcnn.models.pretrained_convnet import PretrainedConvNet
from charcnn.training.pretrained import readers, stacking
from charcnn.training.pretrained.fit import name_examples, row_weights

SCALE = stacking.USUAL_WEIGHTS[0]  # of the regression's logits in the network


class Influence:
    """The rows are the examples, and after them the classes' names, which are learnt from too."""

    def __init__(self, model: Classifier, texts: Sequence[str], labels: Sequence[str]) -> None:
        self.model, self.network = model, cast(PretrainedConvNet, model.network)
        num_classes, names = len(model.labels), name_examples(model.labels, model.encoder)
        prepared = [*map(model.encoder.prepare, texts), *names.texts]
        self.y_true = np.array([*map(model.labels.index, labels), *names.classes])
        self.tf_idf, embedded = self._features(prepared)
        self.mean = embedded.mean(axis=0)
        self.embedded = embedded - self.mean

        logits, _ = inference.score(model.network, model.encoder, prepared, num_classes)
        probabilities = softmax(logits / SCALE, axis=1)
        weights = row_weights(torch.from_numpy(self.y_true), len(texts), num_classes).numpy()
        residuals = weights[:, None] * (np.eye(num_classes)[self.y_true] - probabilities)
        # The loss's curvature at each row, averaged over the directions in which logits matter.
        curvature = weights * (1 - (probabilities**2).sum(axis=1)) / (num_classes - 1)
        gram = self._gram(self.tf_idf, embedded)
        self.inverse = np.linalg.inv(np.eye(len(gram)) + curvature[:, None] * gram)
        leverage = (gram * self.inverse.T).sum(axis=1)
        self.steps = SCALE * residuals / (1 - curvature * leverage)[:, None]  # (rows, classes)
        self.left_out = logits - leverage[:, None] * self.steps  # each row's own logits

    def on(self, text: str, label: str) -> np.ndarray:
        """For each row, how far the text's log-odds of `label` would fall without it."""
        gram = self._gram(*self._features([self.model.encoder.prepare(text)]))
        own = self.steps[:, self.model.labels.index(label)]
        # Each row of `steps` adds up to 0, so the mean of the other classes moves the other way.
        return (gram @ self.inverse)[0] * own * (1 + 1 / (len(self.model.labels) - 1))

    def _features(self, prepared: Sequence[str]) -> tuple[sparse.csr_array, np.ndarray]:
        """What the head sees: TF-IDF of the n-grams that vote, and the embedder's features."""
        network, texts = self.network, factor(prepared)
        ngrams, pairs = (
            _matrix(bags.among(network.ids), len(network.ids))
            for bags in (texts.ngrams, texts.pairs)
        )
        counts = _matrix(texts.words, len(texts.ngrams)) @ ngrams + pairs
        idf, votes = network.idf.numpy(), network.votes.any(dim=1).numpy()
        norms = np.sqrt(counts @ idf**2).clip(min=1e-6)
        embedded = torch.cat(list(features(network.embedder, texts))).numpy()
        return (counts * (idf * votes) / norms[:, None]).tocsr(), embedded

    def _gram(self, tf_idf: sparse.csr_array, embedded: np.ndarray) -> np.ndarray:
        """(texts, rows). The larger a weight's L2 penalty, the less its feature counts."""
        return (
            (self.tf_idf @ tf_idf.T).toarray().T / readers.VOTE_PENALTY[0]
            + (embedded - self.mean) @ self.embedded.T / readers.FEATURE_PENALTY[0]
            + 1 / readers.BIAS_PENALTY
        )


def _matrix(bags: Bags, columns: int) -> sparse.csr_array:
    ones = np.ones(len(bags.items), np.float32)
    return sparse.csr_array((ones, bags.items, bags.offsets), (len(bags), columns))
