"""How long a run would take here, from a short trial of it."""

import time
from dataclasses import replace
from typing import Any

from charcnn.analysis.scoring import score
from charcnn.training.finishing import TRAIN_ROWS, measure
from charcnn.training.run import Run
from charcnn.training.training import Training

TRIAL_SECONDS = 1.0  # of steps
SCORING_SECONDS = 0.1
TRIAL_CHARACTERS = 100_000  # for a baseline, which is fitted to a sample
DEV_PASSES = 3  # in each epoch and at the end: the rows, pieces of them, and a blend or the card


def of(run: Run, started: float) -> dict[str, Any]:
    """The "hardware", the "seconds", and whether those are "rough", being scaled up from a sample.

    `started` is the `time.perf_counter` from before PyTorch's import, which a job repeats.
    """
    training = Training(run)
    seconds = time.perf_counter() - started
    seconds += _of_steps(training) if training.trainer else _of_fit(training)
    seconds += _of_scoring(training) + _of_card(training)
    return {"hardware": training.machine.name(), "seconds": seconds, "rough": not training.trainer}


def _of_steps(training: Training) -> float:
    assert training.trainer
    steps, taken = training.steps(), 0
    next(steps)
    first = training.seconds  # it also sets things up
    while training.seconds - first < TRIAL_SECONDS and next(steps, None):
        taken += 1
    return first + (training.seconds - first) / max(taken, 1) * (training.trainer.total_steps - 1)


def _of_fit(training: Training) -> float:
    from charcnn.training.baselines import sample

    task = training.task
    share = min(TRIAL_CHARACTERS / task.train.lengths().sum(), 1)
    training.task = replace(
        task, train=sample(task.train, share), dev=sample(task.dev, share), reword=None
    )
    list(training.steps())
    return float(training.seconds / share)


def _of_scoring(training: Training) -> float:
    """Scoring dev after each epoch, and all three splits for the card."""
    task, count, taken = training.task, 1, 0.0
    while taken < SCORING_SECONDS and count < 4 * len(task.dev):
        texts, started = task.dev.texts[:: -(-len(task.dev) // count)], time.perf_counter()
        score(training.network.eval(), task.encoder, texts, task.classes)
        taken, count = time.perf_counter() - started, count * 4
    rows, epochs = training.data.about["rows"], training.recipe.epochs if training.trainer else 0
    scored = (epochs + 1) * DEV_PASSES * rows["dev"] + rows["test"] + min(rows["train"], TRAIN_ROWS)
    return taken / len(texts) * scored


def _of_card(training: Training) -> float:
    """The rest of finishing, tried on a few rows. Dev rows stand in for the test rows."""
    training.data = replace(training.data, test=training.data.dev)
    started = time.perf_counter()
    measure(training, seconds=SCORING_SECONDS)
    return time.perf_counter() - started
