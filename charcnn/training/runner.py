"""Carry out runs: keep their state on disk while they train, and resume what is unfinished."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from tqdm import tqdm

from charcnn import registry, store
from charcnn.card import Card
from charcnn.classifier import Classifier
from charcnn.errors import Paused, UserError, resource_errors
from charcnn.training import distributed, hardware, jobs
from charcnn.training.checkpoints import Checkpoints
from charcnn.training.finishing import finish
from charcnn.training.run import Run
from charcnn.training.task import Frames
from charcnn.training.training import Training


def carry_out(run: Run, frames: Frames | None = None, progress: bool = True) -> Classifier:
    """Train the model that `run` describes, store it and return it as it was stored."""
    if run.name is not None:
        registry.free_folder(run.name, run.overwrite)  # refuse now, not after the training
    with resource_errors():
        if not frames:
            return resume(jobs.create(run), progress)
        training = train(run, frames, progress)  # a DataFrame cannot be found again to resume on
        return store.load(finish(training, run.name or jobs.new_name(run), progress))


def resume(job: jobs.Job, progress: bool = True) -> Classifier:
    """Carry a job on from its last checkpoint, or from the start if it has none."""
    try:
        with job.claim(), resource_errors(), prepared(job) as training:
            _with_bar(training, checkpointed(training, job), progress)
            folder = finish(training, job.name, progress)
    except KeyboardInterrupt:
        print(f"\nInterrupted. {hint(job)}", file=sys.stderr)
        raise
    except Paused as error:
        raise UserError(f"{error} {hint(job)}") from error
    except UserError:
        if not job.is_alive():
            job.discard()  # it would only fail in the same way again
        raise
    for done in (job, *jobs.unfinished_like(job.run)):
        done.discard()
    return store.load(folder)


def carry_out_all(runs: Iterable[Run], progress: bool = True) -> list[Card]:
    """The card of each named run. Finished runs are skipped and unfinished ones resumed."""
    return [_finished(run) or _carry_on(run, progress).card for run in runs]


def train(run: Run, frames: Frames | None = None, progress: bool = False) -> Training:
    """Train in memory only. `finishing.finish` can store the result later."""
    with resource_errors():
        training = Training(run, frames)
        _with_bar(training, training.steps(), progress)
    return training


def dev_score(run: Run, frames: Frames | None = None) -> float:
    """Train and score on the dev split. No test row is scored and nothing is stored."""
    return train(run, frames).dev_score()


def follow() -> None:
    """What the other processes do under torchrun, while the leader carries out the run."""
    run, machine, state = distributed.from_leader()
    with resource_errors(), machine.in_use():
        training = Training(run, machine=machine)
        training.restore(state)
        _with_bar(training, training.steps(), show=False)


@contextmanager
def prepared(job: jobs.Job) -> Iterator[Training]:
    """The job's training as of its last checkpoint, with the precision and threads it began on."""
    began = job.read("began")
    try:
        if began:
            machine = hardware.Hardware(**began["hardware"])
            hardware.find(machine.device)  # is it still here?
        else:
            machine = hardware.find(job.run.device, job.run.precision)
        with machine.in_use():
            training = Training(job.run, machine=machine)
    except UserError as error:
        if began:  # it loaded once, so a file has been moved or edited
            raise Paused(str(error)) from error
        raise
    if not began:
        job.write("began", {"hardware": asdict(machine), "fingerprint": training.fingerprint()})
    elif began["fingerprint"] != training.fingerprint():
        raise Paused(
            f"The data or settings of {job.name!r} have changed since it began; "
            "put them back, or start a new run."
        )
    state = Checkpoints(job.checkpoint).read()
    distributed.from_leader((job.run, machine, state))
    training.restore(state)
    del state  # it is as large as the network and its optimisers together
    with machine.in_use():
        yield training


def checkpointed(training: Training, job: jobs.Job) -> Iterator[object]:
    """The training's steps, with a checkpoint whenever one is due."""
    checkpoints = Checkpoints(job.checkpoint)
    for progress in training.steps():
        if checkpoints.is_due():
            checkpoints.write(training.state())
        yield progress


def hint(job: jobs.Job) -> str:
    return f"To carry on: charcnn train --resume {shlex.quote(job.name)}"


def _finished(run: Run) -> Card | None:
    if run.name is None:
        raise UserError("Each run in a list needs a name, by which it is found again.")
    with suppress(UserError):
        card = registry.read_card(registry.trained() / run.name)
        if card["training"]["command"] == run.command() and "stopped" not in card["training"]:
            return card
    return None


def _carry_on(run: Run, progress: bool) -> Classifier:
    begun = jobs.unfinished_like(run)
    return resume(begun[-1], progress) if begun else carry_out(run, progress=progress)


def _with_bar(training: Training, steps: Iterator[object], show: bool) -> None:
    trainer = training.trainer
    total, done = (trainer.total_steps, trainer.progress.step) if trainer else (0, 0)
    hidden = not (show and trainer)
    with tqdm(
        steps, total=total, initial=done, unit="step", disable=hidden, mininterval=0.5
    ) as bar:
        for _ in bar:
            if trainer and not trainer.progress.losses:  # an epoch has just ended
                last = trainer.progress.history[-1]
                bar.desc = f"epoch {last['epoch']}/{training.recipe.epochs}"
                figures = f"loss {last['loss']:.3f}, dev {last['dev_accuracy']:.1%}"
                bar.set_postfix_str(figures, refresh=False)
