"""Fit the linear baselines with scikit-learn, tune them on dev, and put them into a `Linear`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import torch
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from charcnn.errors import UserError
from charcnn.models.linear import Linear
from charcnn.text.encoders import FIRST, Encoder
from charcnn.text.ngrams import Ngrams
from charcnn.training.batches import Examples
from charcnn.training.loop import class_weights
from charcnn.training.recipes import Recipe
from charcnn.training.run import Run
from charcnn.training.task import Task

ORDERS = ((1, 2), (1, 2, 3), (1, 2, 3, 4), (1, 2, 3, 4, 5), (2, 3, 4, 5, 6), (3, 4, 5), (4, 5, 6))
COSTS = (0.3, 0.1, 1.0, 3.0)  # the SVM's C; the first is used while the orders are chosen
SVM_SCALE = 5.0  # makes an SVM's margins roughly log-odds; calibration does the rest
PAPER_ORDERS = (3, 4, 5)
PAPER_ALPHAS = (0.0005, 0.005, 0.05, 0.5, 5.0)
BAG_COSTS = (0.03, 0.1, 0.3, 1.0, 3.0)
TUNING_CHARACTERS = 1_500_000  # the orders are chosen on a sample of this size
MAX_CHARACTERS = 80_000_000  # each takes about 100 bytes as n-grams
CHUNK = 256  # texts counted at a time


def fit_bag(network: Linear, task: Task, recipe: Recipe, run: Run) -> dict[str, Any]:
    """Multinomial logistic regression on counts (Zhang and LeCun, section 2.5)."""
    search = Search(task, _shown(task, run), recipe)
    models = {cost: LogisticRegression(C=cost, max_iter=200) for cost in BAG_COSTS}
    search.try_models("C", models)
    return search.keep_best(network)


def fit_ngrams(network: Linear, task: Task, recipe: Recipe, run: Run) -> dict[str, Any]:
    """A linear SVM on TF-IDF, or logistic regression on counts (Wood-Doughty et al., 3.3)."""
    train = _shown(task, run)
    characters = int(train.lengths().sum())
    if characters > MAX_CHARACTERS:
        raise UserError(
            f"{run.arch} fits at most {MAX_CHARACTERS:,} characters in memory, and this is "
            f"{characters:,}; give a shorter length, fewer rows or another architecture."
        )
    if run.recipe == "paper":
        search = Search(task, train, recipe)
        for order in task.tuned.get("orders", PAPER_ORDERS):
            models = {
                a: SGDClassifier("log_loss", alpha=a, random_state=run.seed) for a in PAPER_ALPHAS
            }
            search.try_models("alpha", models, [order])
        return search.keep_best(network)

    def svms(costs: Sequence[float]) -> dict[float, Any]:
        # 0.1 is LIBLINEAR's own tolerance; scikit-learn's is far slower to reach.
        return {c: LinearSVC(C=c, dual=True, tol=0.1, random_state=run.seed) for c in costs}

    trial = Search(task, sample(train, TUNING_CHARACTERS / characters), recipe, tfidf=True)
    for orders in () if task.tuned else ORDERS:
        trial.try_models("C", svms(COSTS[:1]), orders)
    search = Search(task, train, recipe, tfidf=True)
    search.try_models("C", svms(COSTS), (task.tuned or trial.best)["orders"])
    record = search.keep_best(network)
    return record | {"search": trial.trials + search.trials}


@dataclass
class Search:
    """Fits models one after another, and remembers the one that does best on dev."""

    task: Task
    train: Examples
    recipe: Recipe
    tfidf: bool = False
    trials: list[dict[str, Any]] = field(default_factory=list)
    best: dict[str, Any] = field(default_factory=dict)
    state: dict[str, np.ndarray] = field(default_factory=dict)  # the best, as `Linear` holds it

    def try_models(self, name: str, models: dict[float, Any], orders: Sequence[int] = ()) -> None:
        task, classes = self.task, self.train.classes
        used = np.ones(task.encoder.ids_per_position, dtype=bool)
        if orders:
            used = np.isin(cast(Ngrams, task.encoder).orders, orders)
        x, dev = (count(task.encoder, split.texts, used) for split in (self.train, task.dev))
        # Most hash buckets can be empty, and scikit-learn need not see those.
        frequency = np.bincount(x.indices, minlength=x.shape[1])
        seen = np.flatnonzero(frequency) if x.nnz else np.arange(1)
        idf = np.where(frequency, 1 + np.log((1 + len(classes)) / (1 + frequency)), 0)
        x, dev = (_weigh(m[:, seen], idf[seen]) if self.tfidf else m[:, seen] for m in (x, dev))
        weights = class_weights(task, self.recipe)
        for value in [task.tuned[name]] if task.tuned else models:
            model = models[value]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # dev judges each fit as it is
                model.fit(x, classes)
            weight, bias = _logit_weights(model, task.classes)
            bias += np.log(weights)  # logit adjustment, as in the loop
            right = (dev @ weight + bias).argmax(axis=1) == task.dev.classes
            trial = {"model": type(model).__name__, name: value, "rows": len(classes)}
            trial |= {"orders": list(orders)} if orders else {}
            trial["dev_accuracy"] = float(right.mean())
            trial["dev_score"] = float(np.average(right, weights=weights[task.dev.classes]))
            self.trials.append(trial)
            if trial["dev_score"] > self.best.get("dev_score", -1):
                self.best = trial
                table = np.zeros((task.encoder.size, task.classes), dtype=np.float32)
                table[seen] = weight
                self.state = {"weight": table, "bias": bias, "idf": idf[:, None], "orders": used}

    def keep_best(self, network: Linear) -> dict[str, Any]:
        """Put the best model into the network, and return the card's record of the training."""
        state = self.state | {"tfidf": np.array(self.tfidf)}
        network.load_state_dict({name: torch.from_numpy(array) for name, array in state.items()})
        settings = {key: value for key, value in self.best.items() if not key.startswith("dev_")}
        settings |= {"tfidf": self.tfidf, "balance": self.recipe.balance}
        return {"settings": settings, "history": [], "search": self.trials}


def _logit_weights(model: Any, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """A fitted model's weights, shape (features, classes), and its biases."""
    scale = np.array(SVM_SCALE if isinstance(model, LinearSVC) else 1.0)
    if len(model.classes_) == 2:  # it has one row, for the second class against the first
        scale = scale * [-0.5, 0.5]
    weight, bias = np.zeros((model.n_features_in_, classes), np.float32), np.zeros(classes)
    weight[:, model.classes_] = model.coef_.T * scale
    bias[model.classes_] = model.intercept_ * scale
    return weight, bias


def count(encoder: Encoder, prepared: Sequence[str], used: np.ndarray) -> sparse.csr_matrix:
    """How often each id occurs in each text, for the orders of n-gram that are `used`."""
    blocks = []
    for start in range(0, len(prepared), CHUNK):
        ids = encoder.units(prepared[start : start + CHUNK])
        ids = ids.reshape(len(ids), -1, len(used))[:, :, used].reshape(len(ids), -1)
        ids = np.sort(ids.astype(np.int32), axis=1)
        known = ids >= FIRST
        ends = np.append(0, known.sum(axis=1).cumsum())
        ones = np.ones(ends[-1], dtype=np.float32)
        block = sparse.csr_matrix((ones, ids[known], ends), shape=(len(ids), encoder.size))
        block.sum_duplicates()
        blocks.append(block)
    return sparse.vstack(blocks, format="csr")


def _weigh(counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
    """Sublinear TF-IDF in rows of length 1. `Linear.embed` gives each id its share of this."""
    counts.data = (1 + np.log(counts.data)) * idf.astype(np.float32)[counts.indices]
    return normalize(counts, copy=False)


def _shown(task: Task, run: Run) -> Examples:
    """The training rows and, with a thesaurus, one reworded copy of each."""
    if task.synonyms is None:
        return task.train
    copies = task.reword(np.random.default_rng(run.seed))
    return Examples(task.train.texts + copies, np.tile(task.train.classes, 2))


def sample(examples: Examples, share: float) -> Examples:
    """A share of the rows, with at least one of each class."""
    chosen = np.random.default_rng(0).random(len(examples)) < share
    chosen[np.unique(examples.classes, return_index=True)[1]] = True
    return examples.take(np.flatnonzero(chosen))
