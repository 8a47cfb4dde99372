"""One run in memory, from its data to a trained network. It looks at no test row."""

import copy
import hashlib
import json
import pkgutil
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from charcnn.errors import UserError
from charcnn.models import presets
from charcnn.models.network import Network
from charcnn.training import distributed, hardware
from charcnn.training.loop import Progress, Trainer, dev_scores
from charcnn.training.run import Run
from charcnn.training.task import Frames, set_up


class Training:
    """Make one, run through `steps`, then ask for its `dev_score` or hand it to `finish`."""

    def __init__(
        self, run: Run, frames: Frames | None = None, machine: hardware.Hardware | None = None
    ) -> None:
        if not 0 <= run.seed < 2**32:
            raise UserError("The seed must be a whole number from 0 to 4294967295.")
        self.run, self.options = run, presets.full_options(run.arch, run.options)
        self.machine = machine or hardware.find(run.device, run.precision)
        self.fitter = presets.preset(run.arch).fitter
        if self.fitter and distributed.size() > 1:
            raise UserError(f"{run.arch} is fitted in one process; run it without torchrun.")
        self.data, self.task, self.recipe = set_up(run, frames or {})
        self.seconds, self.fitted = 0.0, dict[str, Any]()
        self.trainer: Trainer | None = None
        with torch.device("meta"):  # this only counts the weights
            hardware.check_memory(self._build())
        with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
            torch.manual_seed(run.seed)
            self.network = self._build()
            if self.fitter:
                self.machine = replace(self.machine, device="cpu", precision="float32")
            else:
                trainer = _named(presets.preset(run.arch).trainer)
                self.trainer = trainer(self.network, self.task, self.recipe, self.machine, run.seed)

    def steps(self) -> Iterator[Progress]:
        """Train, and yield after each step. A fitted baseline has no steps."""
        started = time.perf_counter() - self.seconds
        with torch.random.fork_rng(devices=[]):
            if self.trainer is None:
                self.fitted = _named(self.fitter)(self.network, self.task, self.recipe, self.run)
                self.seconds = time.perf_counter() - started
                return
            for progress in self.trainer.steps():
                self.seconds = time.perf_counter() - started
                yield progress

    def best(self) -> Network:
        """A copy of the network from its best epoch so far, or as it is if none has ended."""
        network = copy.deepcopy(self.network)
        if self.trainer:
            if weights := self.trainer.progress.best_weights():
                network.load_state_dict(weights)
            network.settle()
        return network

    def dev_score(self) -> float:
        """The best network's dev accuracy, with rare classes weighted up as the recipe says."""
        return dev_scores(self.best(), self.task, self.recipe)["dev_score"]

    def record(self) -> dict[str, Any]:
        """What the card says about the training."""
        record = dict(self.fitted)
        if self.trainer:
            progress = self.trainer.progress
            record["settings"] = asdict(self.recipe)
            record |= {"history": list(progress.history), "kept_epoch": progress.kept_epoch}
            if progress.step < self.trainer.total_steps:
                record["stopped"] = progress.step / self.trainer.total_steps
        return record | {
            "recipe": self.run.recipe,
            "seed": self.run.seed,
            "thesaurus": self.run.thesaurus is not None,
            "seconds": round(self.seconds, 1),
            "hardware": self.machine.name(distributed.size()),
            "precision": self.machine.precision,
            "torch": str(torch.__version__),
            "int8": self.run.int8,
            "command": self.run.command(),
        }

    def fingerprint(self) -> str:
        """Changes with anything that would make a resumed run differ from an unbroken one."""
        settings = [asdict(self.task.encoder), asdict(self.recipe), self.options]
        digest = hashlib.sha256(json.dumps([self.data.about["split_hashes"], settings]).encode())
        if self.run.thesaurus and Path(self.run.thesaurus).is_file():
            digest.update(Path(self.run.thesaurus).read_bytes())
        return digest.hexdigest()

    def state(self) -> dict[str, Any]:
        assert self.trainer
        return {"seconds": self.seconds, "trainer": self.trainer.state()}

    def restore(self, state: dict[str, Any] | None) -> None:
        if state and self.trainer:
            self.seconds = state["seconds"]
            self.trainer.restore(state["trainer"])

    def _build(self) -> Network:
        return presets.build(self.run.arch, self.options, self.task.encoder, self.task.classes)


def _named(name: str | None) -> Any:
    return pkgutil.resolve_name(f"charcnn.training.{name}")
