"""From a trained network to a stored model: calibrate on dev, measure, write the card."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from charcnn import held_out, store
from charcnn.analysis import metrics
from charcnn.card import Calibration
from charcnn.classifier import Classifier
from charcnn.data.dataset import Split
from charcnn.errors import UserError
from charcnn.inference import score
from charcnn.text.encoders import count_characters
from charcnn.training import calibration
from charcnn.training.batches import Examples, class_weights
from charcnn.training.training import Training

TRAIN_ROWS = 50_000  # the card's training metrics are of the first so many
TRIAL_ROWS = 8


@dataclass(frozen=True)
class Finished:
    """A model's files, ready to be written."""

    files: dict[str, bytes]
    private: dict[str, bytes]
    overwrite: bool

    def store(self, name: str) -> Path:
        return store.add(self.files, name, self.private, self.overwrite)


def finish(training: Training, name: str, show: bool = False) -> Path:
    """Store the best network under this name, or a like one if it is taken, and give its folder."""
    return measure(training, show).store(name)


def measure(training: Training, show: bool = False, seconds: float | None = None) -> Finished:
    """Make the best network's card. With `seconds`, from only as many rows as fit in that time."""
    run, data, task = training.run, training.data, training.task
    network = training.best()
    if not store.is_finite(network.state_dict()):
        raise UserError("The weights became NaN or infinite; try another seed or recipe.")
    packed = store.pack(network.state_dict(), run.int8)
    if run.int8:  # the card is about the weights as they will be stored
        network.load_state_dict(store.unpack(packed))
    shares = np.bincount(task.train.classes, minlength=task.classes) / len(task.train)
    card: Any = {
        "arch": run.arch,
        "options": training.options,
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "labels": data.labels,
        "data": data.about,
        "training": training.record(),
        "class_shares": shares.tolist(),
        "character_counts": dict(count_characters(task.train.texts).most_common(300)),
    }
    model = Classifier(task.encoder, network.freeze(), card)
    # In a hurry, half of the time goes to the test rows.
    most = None if seconds is None else _rows_in(seconds / 2, model, task.dev)
    few = most and max(most // 4, TRIAL_ROWS)
    card["calibration"] = _calibrate(model, task.dev, few, _weights(training))
    splits = {
        "train": data.train.take(range(min(len(data.train), few or TRAIN_ROWS, TRAIN_ROWS))),
        "dev": _thinned(data.dev, few),
        "test": _thinned(data.test, most),
    }
    card["metrics"] = {
        part: metrics.evaluate(model, split.texts, split.labels, show)
        for part, split in splits.items()
    }
    # A catalogue set can be loaded again by name; a user's file may move or change.
    reloadable = data.about["catalogue"] and not (run.test or run.text or run.label)
    private = {} if reloadable else held_out.private_files(data)
    return Finished(store.files_of(model, packed), private, run.overwrite)


def _weights(training: Training) -> np.ndarray:
    """Lift classes with under a quarter of an even share to a whole one, twentyfold at most.

    A network soon knows its few rare rows by heart, which undoes most of the loop's handicap.
    """
    to_half = class_weights(training.task.train.classes, training.task.classes)
    return np.where((to_half >= 2) & training.recipe.balance, np.minimum(2 * to_half, 20), 1.0)


def _calibrate(
    model: Classifier, dev: Examples, most: int | None, weights: np.ndarray
) -> Calibration:
    usual, rows = int(np.median(dev.lengths())), _spread(len(dev), most)
    mixed = replace(
        dev, texts=[dev.texts[i] for i in rows], classes=dev.classes[rows]
    ).with_pieces()
    logits, seen = score(model.network, model.encoder, mixed.texts, len(model.labels))
    return calibration.fit(logits[seen], mixed.classes[seen], mixed.lengths()[seen], usual, weights)


def _rows_in(seconds: float, model: Classifier, dev: Examples) -> int:
    """About how many rows the model can score in this time."""
    rows = TRIAL_ROWS
    while True:
        texts, started = [dev.texts[i] for i in _spread(len(dev), rows)], time.perf_counter()
        score(model.network, model.encoder, texts, len(model.labels))
        taken = time.perf_counter() - started
        if taken > seconds / 20 or rows >= len(dev):
            return max(int(seconds / taken * len(texts)), TRIAL_ROWS)
        rows *= 4


def _thinned(split: Split, most: int | None) -> Split:
    return split if most is None else split.take(_spread(len(split), most))


def _spread(rows: int, most: int | None) -> np.ndarray:
    """Evenly spaced positions, since a file may be sorted by class."""
    return np.linspace(0, rows - 1, min(rows, most or rows)).round().astype(int)
