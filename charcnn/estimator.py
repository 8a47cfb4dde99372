"""Any of the architectures as a scikit-learn estimator on raw texts. Nothing is written to disk."""

import os
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.models import presets
from charcnn.training import finishing, runner
from charcnn.training.pretrained import in_memory
from charcnn.training.run import Run


class TextClassifier(ClassifierMixin, BaseEstimator):
    """`fit` takes texts and their labels. The parameters mean what they do to `charcnn.train`."""

    def __init__(
        self,
        arch: str = presets.DEFAULT,
        seed: int = 0,
        epochs: int | None = None,
        options: dict[str, Any] | None = None,
        vectors: str | os.PathLike | None = None,
    ) -> None:
        self.arch = arch
        self.seed = seed
        self.epochs = epochs
        self.options = options
        self.vectors = vectors

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        presets.full_options(self.arch, self.options or {})
        texts, labels = _texts(X), column_or_1d(np.asarray(y), warn=True)
        check_consistent_length(texts, labels)
        if pd.isna(np.asarray(y, dtype=object)).any():  # among strings, NaN would become "nan"
            raise UserError("Some labels are missing; fill or drop those rows.")
        check_classification_targets(labels)
        classes, y_true = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise UserError("The labels hold fewer than two classes; add texts of another.")

        # Only the pretrained network reads the names. A table would merge "Spam" with "spam".
        pretrained = self.arch == in_memory.ARCH
        is_named = pretrained and isinstance(classes[0], str)
        names = [str(label if is_named else i) for i, label in enumerate(classes)]
        fit = in_memory.fit_classifier if pretrained else self._train
        self.model_ = fit(texts, [names[i] for i in y_true])
        self.classes_ = classes
        self._columns = [names.index(name) for name in self.model_.labels]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Shape (texts, classes_). A text that the model cannot see gets the class shares."""
        check_is_fitted(self)
        texts = _texts(X)
        probabilities = np.zeros((len(texts), len(self.classes_)))
        probabilities[:, self._columns] = self.model_.classify(texts)[1]
        return probabilities

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def _train(self, texts: list[str], labels: list[str]) -> Classifier:
        run = Run(
            "DataFrame",
            arch=self.arch,
            seed=int(self.seed),
            epochs=None if self.epochs is None else int(self.epochs),
            options=self.options or {},
            vectors=None if self.vectors is None else os.fspath(self.vectors),
            keep_overlap=True,
        )
        rows = pd.DataFrame({"text": texts, "label": labels})
        # Testing is the caller's job. Naming these rows as the test set keeps them in training.
        test = rows[rows["text"].str.strip() != ""].head(1)
        return finishing.measure(runner.train(run, {"data": rows, "test": test}))


def _texts(X: ArrayLike) -> list[str]:
    """A list, an array or a Series, or a table of one column as `ColumnTransformer` gives it."""
    column = np.asarray(X, dtype=object)
    if column.ndim == 0 or column.shape[1:] not in [(), (1,)]:
        raise UserError("Give a list of texts or one column of them, such as table['text'].")
    if not all(isinstance(text, str) for text in column.flat):
        raise UserError("Some texts are not strings; fill or drop missing values.")
    return list(map(str, column.flat))
