"""Carry out runs: keep their state on disk while they train, and resume what is unfinished."""

import errno
import pickle
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from charcnn import paths, registry, store
from charcnn.card import Card
from charcnn.classifier import Classifier
from charcnn.errors import Paused, UserError, resource_errors
from charcnn.training import calibration, distributed, finishing, hardware, jobs, task
from charcnn.training.jobs import Job
from charcnn.training.loop import Progress, Trainer, dev_scores, trainer_for
from charcnn.training.run import Run, quote
from charcnn.training.task import Frames

CHECKPOINT_SECONDS = 3.0  # at least between two checkpoints, so a short run writes none
CHECKPOINT_SHARE = 0.02  # the most of the time that is spent on writing them


class Changed(Paused):
    """A job's rows or settings are not those that it began on."""


def carry_out(run: Run, frames: Frames | None = None, progress: bool = True) -> Classifier:
    """Train the model that `run` describes, store it and return it as it was stored."""
    if run.name is not None:
        registry.free_folder(run.name, run.overwrite)  # refuse now, not after the training
    with resource_errors():
        if not frames:
            return resume(jobs.create(run), progress)
        trainer = train(run, frames, progress)  # a DataFrame cannot be found again to resume on
        return store.load(finishing.finish(trainer, run.name or jobs.new_name(run), progress))


def resume(job: Job, progress: bool = True) -> Classifier:
    """Carry a job on from its last checkpoint, or from the start if it has none."""
    try:
        with job.claim(), resource_errors(), prepared(job) as trainer:
            _go_through(checkpointed(trainer, job), trainer, progress)
            model = finishing.measure(trainer, progress)
            folder = finishing.keep(model, trainer, job.name, job.may_overwrite())
    except KeyboardInterrupt:
        print(f"\nInterrupted. {_hint(job)}", file=sys.stderr)
        raise
    except Paused as error:
        raise type(error)(f"{error} {_hint(job)}") from error
    except UserError:
        if not job.is_alive():
            job.discard()  # it would only fail in the same way again
        raise
    for done in (job, *jobs.unfinished_like(job.run)):
        done.discard()
    return store.load(folder)


def carry_out_all(runs: Iterable[Run], progress: bool = True) -> list[Card]:
    """The card of each named run. Finished runs are skipped and unfinished ones resumed.

    A run whose files have changed since is trained again.
    """
    return [_up_to_date(run, progress) for run in runs]


def train(run: Run, frames: Frames | None = None, progress: bool = False) -> Trainer:
    """Train in memory only. `finishing.finish` can store the result later."""
    with resource_errors():
        trainer = trainer_for(run, frames or {}, hardware.find(run.device, run.precision))
        _go_through(trainer.steps(), trainer, progress)
    return trainer


def dev_score(run: Run, frames: Frames | None = None) -> float:
    """Train and score on the dev split. No test row is scored and nothing is stored."""
    trainer = train(run, frames)
    if trainer.folds:
        return finishing.measure(trainer).card["metrics"]["dev"]["accuracy"]
    return dev_scores(trainer.best(), trainer.task, trainer.recipe)["dev_score"]


def follow() -> None:
    """What the other processes do under torchrun, while the leader carries out the run."""
    run, machine, state = distributed.from_leader()
    with resource_errors(), machine.in_use():
        trainer = trainer_for(run, {}, machine)
        if state:
            trainer.restore(state)
        _go_through(trainer.steps(), trainer, show=False)
        calibration.cross_validate(trainer)  # these trainings are shared too


@contextmanager
def prepared(job: Job) -> Iterator[Trainer]:
    """The job's trainer as of its last checkpoint, with the precision and threads it began on."""
    setup = job.read("setup")
    try:
        if setup:
            machine = hardware.Hardware(**setup["hardware"])
            hardware.find(machine.device)  # is it still here?
        else:
            machine = hardware.find(job.run.device, job.run.precision)
        with machine.in_use():
            trainer = trainer_for(job.run, {}, machine)
    except UserError as error:
        if setup:  # it loaded once, so a file has been moved or edited
            raise Paused(str(error)) from error
        raise
    if not setup:
        job.write("setup", {"hardware": asdict(machine), "fingerprint": trainer.fingerprint()})
    elif setup["fingerprint"] != trainer.fingerprint():
        raise Changed(
            f"The data or settings of {job.name!r} have changed since it began; "
            "put them back, or start a new run."
        )
    state = _read_checkpoint(job.checkpoint)
    distributed.from_leader((job.run, machine, state))
    if state:
        trainer.restore(state)
    del state  # it is as large as the network and its optimisers together
    with machine.in_use():
        yield trainer


def checkpointed(trainer: Trainer, job: Job) -> Iterator[Progress]:
    """The trainer's steps, with a checkpoint between two of them whenever one is due."""
    due = time.monotonic() + CHECKPOINT_SECONDS
    for progress in trainer.steps():
        if (started := time.monotonic()) >= due and progress.step < trainer.total_steps:
            _write_checkpoint(trainer.state(), job.checkpoint)
            cost = time.monotonic() - started
            due = time.monotonic() + max(CHECKPOINT_SECONDS, cost / CHECKPOINT_SHARE)
        yield progress


def _write_checkpoint(state: dict[str, Any], path: Path) -> None:
    try:
        with paths.atomic_write(path) as draft, draft.open("wb") as file:
            torch.save(state, file)
    except RuntimeError as error:  # torch's way to say that the disk is full
        raise OSError(errno.EIO, "a checkpoint was cut short") from error


def _read_checkpoint(path: Path) -> dict[str, Any] | None:
    """None if there is no whole checkpoint. Starting again then gives the same model."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
        return None


def _up_to_date(run: Run, progress: bool) -> Card:
    if run.name is None:
        raise UserError("Each run in a list needs a name, by which it is found again.")
    if card := _earlier_result(run, run.name):
        same_rows = card["data"]["hash"] == task.load(run, {}).about["hash"]
        files = jobs.file_hashes(run)
        if same_rows and card["training"].get("files", files) == files:
            return card
        run = replace(run, overwrite=True)
    for job in reversed(jobs.unfinished_like(run)):
        try:
            return resume(job, progress).card
        except Changed:
            job.discard()
    return carry_out(run, progress=progress).card


def _earlier_result(run: Run, name: str) -> Card | None:
    try:
        card = registry.read_card(registry.trained() / name)
    except UserError:
        return None
    record = card["training"]
    return card if record["command"] == run.command() and "stopped" not in record else None


def _hint(job: Job) -> str:
    return f"To carry on: charcnn train --resume {quote(job.name)}"


def _go_through(steps: Iterator[Progress], trainer: Trainer, show: bool) -> None:
    if show and trainer.data.summary:
        print(trainer.data.summary, file=sys.stderr)
    total, done = trainer.total_steps, trainer.progress.step
    hidden = not show or total == 1
    with tqdm(
        steps, total=total, initial=done, unit="step", disable=hidden, mininterval=0.5
    ) as bar:
        for progress in bar:
            for last in progress.history[-1:]:
                bar.desc = f"epoch {last['epoch']}/{trainer.recipe.epochs}"
                figures = f"loss {last['loss']:.3f}, dev {last['dev_accuracy']:.1%}"
                bar.set_postfix_str(figures, refresh=False)
