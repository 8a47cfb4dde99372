"""From a trained network to a stored model: calibrate it, measure it and write its card."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from charcnn import held_out, store
from charcnn.analysis import metrics
from charcnn.classifier import Answers, Classifier
from charcnn.errors import UserError
from charcnn.text.encoders import count_characters
from charcnn.training import calibration, distributed, jobs
from charcnn.training.loop import Trainer


def finish(training: Trainer, name: str, show: bool = False) -> Path:
    """Store the best network under this name, or a like one if it is taken, and give its folder."""
    return keep(measure(training, show), training, name, training.run.overwrite)


def measure(
    trainer: Trainer, show: bool = False, stop: Callable[[], bool] = lambda: False
) -> Classifier:
    """The best network as a model with its card. Nothing is written.

    Once `stop` says so, calibration makes do with the rows that it has.
    """
    data, task, network = trainer.data, trainer.task, trainer.best()
    if not store.is_finite(network.state_dict()):
        raise UserError("The weights became NaN or infinite; try another seed or recipe.")
    if trainer.run.int8:  # the card is about the weights as they will be stored
        network.load_state_dict(store.unpack(store.pack(network.state_dict(), int8=True)))
    shares = np.bincount(task.train.classes, minlength=task.classes) / len(task.train)
    card: Any = {
        "name": trainer.run.name or trainer.run.arch,
        "bundled": False,
        "arch": trainer.run.arch,
        "options": trainer.options,
        "parameters": network.num_weights(),
        "labels": data.labels,
        "data": data.about,
        "training": trainer.record() | _circumstances(trainer),
        "class_shares": shares.tolist(),
        "character_counts": dict(count_characters(task.train.texts).most_common(300)),
        "calibration": calibration.calibrate(trainer, network.freeze(), show, stop),
    }
    model = Classifier(task.encoder, network, card)
    splits = {"train": held_out.train_sample(data.train), "dev": data.dev, "test": data.test}
    answers: dict[str, Answers] = {}
    if trainer.folds:
        answers = dict.fromkeys(data.about["cross_validated"], answers_by_fold(model, trainer))
    if "test" in answers:  # the model has learnt from these rows, so it must never answer for them
        trainer.data = replace(data, test=replace(data.test, answers=answers["test"]))
    if trainer.train_logits is not None and splits["train"] is data.train:
        seen = task.encoder.sees(task.train.texts)
        answers["train"] = model.answers_from(
            task.train.texts, trainer.train_logits.astype(float), seen
        )
    card["metrics"] = {
        part: metrics.evaluate(model, split.texts, split.labels, show, answers.get(part))
        for part, split in splits.items()
    }
    return model


def answers_by_fold(model: Classifier, trainer: Trainer) -> Answers:
    """For each dev row, the answer of the network that was fitted without it."""
    texts = trainer.data.dev.texts
    labels, probabilities = np.empty(len(texts), object), np.empty((len(texts), len(model.labels)))
    for network, rows in trainer.folds:
        other = replace(model, network=network)
        labels[rows], probabilities[rows] = other.classify([texts[i] for i in rows])
    return labels.tolist(), probabilities


def keep(model: Classifier, trainer: Trainer, name: str, overwrite: bool) -> Path:
    """Store a measured model with the user's own."""
    run, data = trainer.run, trainer.data
    # A catalogue set can be loaded again by name; a user's file may move or change.
    reloadable = data.about["catalogue"] and not (run.test or run.text or run.label)
    private = {} if reloadable else held_out.private_files(data)
    weights = store.pack(model.network.state_dict(), run.int8)
    return store.add(store.files_of(model, weights), name, private, overwrite)


def _circumstances(trainer: Trainer) -> dict[str, Any]:
    run = trainer.run
    return {
        "recipe": run.recipe,
        "seed": run.seed,
        "thesaurus": run.thesaurus is not None,
        "files": jobs.file_hashes(run),
        "seconds": round(trainer.progress.seconds, 1),
        "hardware": trainer.hardware.name(distributed.size()),
        "precision": trainer.hardware.precision,
        "torch": str(torch.__version__),
        "int8": run.int8,
        "command": run.command(),
    }
