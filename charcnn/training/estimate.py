"""How long a run would take here, from a short trial of it."""

import time
from dataclasses import replace
from typing import Any

from charcnn.training.finishing import TRAIN_ROWS
from charcnn.training.run import Run
from charcnn.training.training import Training

TRIAL_SECONDS = 1.0
TRIAL_CHARACTERS = 100_000  # for a baseline, which is fitted to a sample
SCORING = 0.3  # of the time that it takes to learn from a row


def of(run: Run) -> dict[str, Any]:
    """The "hardware", the "seconds", and whether those are only an upper "bound"."""
    training = Training(run)
    seconds = _of_steps(training) if training.trainer else _of_fit(training)
    return {"hardware": training.machine.name(), "seconds": seconds, "bound": not training.trainer}


def _of_steps(training: Training) -> float:
    steps, taken = training.steps(), 0
    next(steps)  # the first step also sets things up
    started = time.perf_counter()
    while time.perf_counter() - started < TRIAL_SECONDS and next(steps, None):
        taken += 1
    per_row = (time.perf_counter() - started) / max(taken, 1) / training.recipe.batch
    rows, epochs = training.data.about["rows"], training.recipe.epochs
    scored = (epochs + 3) * rows["dev"] + rows["test"] + min(rows["train"], TRAIN_ROWS)
    return per_row * (epochs * rows["train"] + SCORING * scored)


def _of_fit(training: Training) -> float:
    from charcnn.training.baselines import sample

    task = training.task
    share = min(TRIAL_CHARACTERS / task.train.lengths().sum(), 1)
    training.task = replace(
        task, train=sample(task.train, share), dev=sample(task.dev, share), reword=None
    )
    list(training.steps())
    return float(training.seconds / share)
