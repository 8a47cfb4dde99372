"""The pretrained ConvNet on some labelled rows, able to answer for a row as if it were new."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from scipy.special import softmax

from charcnn import inference
from charcnn.models.fast.distinct_words import factor, features
from charcnn.models.pretrained_convnet import bundled_embedder
from charcnn.training.batches import Examples
from charcnn.training.pretrained.fit import fit, name_examples
from charcnn.training.pretrained.in_memory import ENCODER

NO_FOLD = -1


class Model:
    """One network that has learnt from every row, and one without each fold of them."""

    def __init__(
        self, texts: Sequence[str], labels: Sequence[str], classes: list[str], fold: np.ndarray
    ) -> None:
        """`fold` has a number for each row. Only rows in a fold tune the confidences."""
        index = {name: i for i, name in enumerate(classes)}
        rows = Examples(_prepared(texts), np.array([index[label] for label in labels], np.int64))
        names = name_examples(classes, ENCODER)
        numbers = np.unique(fold[fold != NO_FOLD]).tolist()
        held_out = [np.flatnonzero(fold == number) for number in numbers]
        fitted = fit(rows, names, len(classes), held_out, refit=True)
        self.classes, self.network = classes, fitted.network
        self.without_fold = dict(zip(numbers, fitted.without_fold, strict=True))
        self.encoder = ENCODER.fit(rows.texts + names.texts, min_count=1)

    def probabilities(self, texts: Sequence[str], fold: np.ndarray | None = None) -> np.ndarray:
        """(texts, classes), each from the network without the text's fold.

        A text of which the model can see too little, as in another script, gets zeros.
        """
        fold = np.full(len(texts), NO_FOLD) if fold is None else fold
        probabilities = np.zeros((len(texts), len(self.classes)), np.float32)
        for number in np.unique(fold).tolist():
            at = np.flatnonzero(fold == number)
            network = self.without_fold.get(number, self.network)
            prepared = _prepared([texts[i] for i in at.tolist()])
            logits, seen = inference.score(network, self.encoder, prepared, len(self.classes))
            probabilities[at[seen]] = softmax(logits, axis=1)[seen]
        return probabilities


def count_named(classes: list[str]) -> int:
    """How many classes have a word for a name. Such a name is learnt as an example."""
    return len(name_examples(classes, ENCODER))


def embed(texts: Sequence[str]) -> np.ndarray:
    """Pretrained vectors, less their mean and of length 1. A dot product says how alike two are."""
    vectors = torch.cat(list(features(bundled_embedder(), factor(_prepared(texts)))))
    return F.normalize(vectors - vectors.mean(dim=0), eps=1e-3).numpy()


def _prepared(texts: Sequence[str]) -> list[str]:
    return [ENCODER.prepare(text) for text in texts]
