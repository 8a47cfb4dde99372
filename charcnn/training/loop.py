"""The one training loop, for every network, recipe and device."""

import copy
import hashlib
import json
import math
import pkgutil
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.data.dataset import Dataset
from charcnn.errors import UserError
from charcnn.inference import score
from charcnn.models import presets
from charcnn.models.network import Network
from charcnn.training import batches, distributed, jobs
from charcnn.training.batches import Examples
from charcnn.training.hardware import DTYPES, Hardware, check_memory
from charcnn.training.optimisers import optimisers_for
from charcnn.training.recipes import Recipe
from charcnn.training.run import Run
from charcnn.training.task import Frames, Task, set_up

Weights = dict[str, Tensor]


@dataclass
class Progress:
    """All that the loop has done so far, beside the weights and the optimisers' state."""

    step: int = 0
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)  # of each step of the current epoch
    history: list[dict[str, float]] = field(default_factory=list)  # one entry an epoch
    kept_epoch: int = 0
    snapshots: dict[int, Weights] = field(default_factory=dict)  # of epochs still in the race


class Trainer:
    """A run in memory. Go through its `steps`, then ask for its `best` network."""

    def __init__(
        self, run: Run, data: Dataset, task: Task, recipe: Recipe, hardware: Hardware
    ) -> None:
        self.run, self.data, self.task = run, data, task
        self.recipe, self.hardware = recipe, hardware
        self.options = presets.full_options(run.arch, run.options)
        self.progress = Progress()
        # If dev rows are training rows too: each fold of them, with a network that never saw it.
        self.folds: list[tuple[Network, np.ndarray]] = []
        self.train_logits: np.ndarray | None = None  # the best network's, if they are at hand
        with torch.device("meta"):  # this only counts the weights
            check_memory(presets.build(run.arch, self.options, task.encoder, task.classes))
        with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
            torch.manual_seed(run.seed)
            self.network = presets.build(run.arch, self.options, task.encoder, task.classes)
            self.prepare()

    def prepare(self) -> None:
        """Get ready for gradient descent."""
        recipe, device = self.recipe, self.hardware.device
        self.start(self.network)
        self.network.to(device)
        self.optimisers = optimisers_for(self.network, recipe, DTYPES[self.hardware.precision])
        self.learning_rates = [group["lr"] for group in self._groups()]
        self.steps_per_epoch = math.ceil(len(self.task.train) / recipe.batch_size)
        self.total_steps = recipe.epochs * self.steps_per_epoch
        # Logit adjustment: rare classes train with a handicap, and come out ahead without it.
        adjustment = np.log(class_weights(self.task, recipe))
        self.logit_adjustment = torch.tensor(adjustment, dtype=torch.float32, device=device)

    def start(self, network: Network) -> None:
        """Give a new network its first weights."""
        if self.recipe.quick_start:
            network.quick_start()
        if self.recipe.gaussian:
            for weight in network.parameters():
                torch.nn.init.normal_(weight, std=self.recipe.gaussian)

    def steps(self, until_epoch: int | None = None) -> Iterator[Progress]:
        """Train, and yield after each step. All randomness follows from the seed and the step.

        With `until_epoch` the best epoch is known already, so only that one is scored on dev.
        """
        progress, started = self.progress, time.perf_counter() - self.progress.seconds
        last_step = until_epoch * self.steps_per_epoch if until_epoch else self.total_steps
        scored_every = last_step if until_epoch else self.steps_per_epoch
        with torch.random.fork_rng(devices=[]):
            self.parallel = distributed.wrap(self.network, self._ids(self.task.dev.texts[:1]))
            while progress.step < last_step:
                epoch, done = divmod(progress.step, self.steps_per_epoch)
                rng = np.random.default_rng([self.run.seed, epoch])
                shown = self._augmented(rng)
                for rows in batches.batches(shown.lengths(), self.recipe.batch_size, rng)[done:]:
                    progress.losses.append(self.learn(shown, rows))
                    progress.step += 1
                    if progress.step % scored_every == 0:
                        self.end_epoch()
                    progress.seconds = time.perf_counter() - started
                    yield progress

    def learn(self, examples: Examples, batch: np.ndarray) -> float:
        """One step down the gradient of one batch of rows. Returns its loss."""
        step, seed = self.progress.step, self.run.seed
        rows, share = distributed.share_of(batch)
        torch.manual_seed(seed * 1_000_003 + step * distributed.size() + distributed.rank())
        self.network.on_step(step / self.total_steps)
        for group, learning_rate in zip(self._groups(), self.learning_rates, strict=True):
            group["lr"] = learning_rate * self.recipe.pace(step, self.steps_per_epoch)
        with self.hardware.autocast():
            logits = self.parallel.train()(self._ids([examples.texts[i] for i in rows]))
        # A network may have several heads. Each must get the answer right on its own.
        logits = logits.float().reshape(len(rows), self.task.classes, -1)
        logits = logits - self.logit_adjustment[:, None]
        y_true = torch.from_numpy(examples.classes[rows]).to(self.hardware.device)
        y_true = y_true[:, None].expand(-1, logits.shape[2])
        loss = share * F.cross_entropy(logits, y_true, label_smoothing=self.recipe.label_smoothing)
        self.network.zero_grad()
        loss.backward()
        if not math.isfinite(value := distributed.average(self.network, loss)):
            raise UserError(
                f"The loss became {value} at step {step + 1}; try another seed or recipe."
            )
        for optimiser in self.optimisers:
            optimiser.step()
        return value

    def end_epoch(self) -> None:
        """Score the network on dev, and keep its weights while they may prove the best."""
        progress, window = self.progress, self.recipe.window
        with self.hardware.autocast():
            scores = dev_scores(self.network, self.task, self.recipe)
        epoch = len(progress.history) + 1
        weights = self.network.state_dict().items()
        progress.snapshots[epoch] = {name: t.to("cpu", copy=True) for name, t in weights}
        progress.history.append({"epoch": epoch, "loss": float(np.mean(progress.losses))} | scores)
        progress.losses = []
        progress.kept_epoch = best_epoch([h["dev_score"] for h in progress.history], window)
        wanted = (progress.kept_epoch, *range(epoch - window // 2 + 1, epoch + 1))
        progress.snapshots = {e: w for e, w in progress.snapshots.items() if e in wanted}

    def best(self) -> Network:
        """A copy of the network from its best epoch so far, or as it is if none has ended."""
        network = copy.deepcopy(self.network)
        if weights := self.progress.snapshots.get(self.progress.kept_epoch):
            network.load_state_dict(weights)
        network.settle()
        return network

    def record(self) -> dict[str, Any]:
        """What the card says of how the weights were found."""
        progress = self.progress
        record: dict[str, Any] = {
            "settings": self.recipe.stored(),
            "history": list(progress.history),
            "kept_epoch": progress.kept_epoch,
        }
        if progress.step < self.total_steps:
            record["stopped"] = progress.step / self.total_steps
        return record

    def on_rows(self, rows: np.ndarray) -> "Trainer":
        """A fresh trainer like this one, for some of its training rows."""
        task = replace(self.task.take(rows), tuned=self.record()["settings"])
        return type(self)(self.run, self.data, task, self.recipe, self.hardware)

    def state(self) -> dict[str, Any]:
        """All that another trainer needs to carry on from here."""
        return {
            "network": self.network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
            "progress": vars(self.progress),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        self.progress = Progress(**state["progress"])

    def fingerprint(self) -> str:
        """Changes with anything that would make a resumed run differ from an unbroken one."""
        rows = [self.data.about["split_hashes"], jobs.file_hashes(self.run)]
        settings = [asdict(self.task.encoder), asdict(self.recipe), self.options]
        return hashlib.sha256(json.dumps([rows, settings]).encode()).hexdigest()

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self.optimisers for group in optimiser.param_groups]

    def _ids(self, texts: list[str]) -> Tensor:
        return torch.from_numpy(self.task.encoder.units(texts)).to(self.hardware.device)

    def _augmented(self, rng: np.random.Generator) -> Examples:
        """One epoch's texts: reworded, cropped and joined, as the run and its recipe ask."""
        task, recipe = self.task, self.recipe
        cropped = replace(task.train, texts=batches.crop(task.reword(rng), recipe.crop, rng))
        return replace(cropped, texts=batches.join(cropped, recipe.join, task.encoder.length, rng))


class Fitter(Trainer):
    """Training in one step on the CPU: a call of the preset's `fitter`."""

    def prepare(self) -> None:
        if distributed.size() > 1:
            raise UserError(f"{self.run.arch} is fitted in one process; run it without torchrun.")
        self.hardware = replace(self.hardware, device="cpu", precision="float32")
        self.recipe = replace(self.recipe, epochs=1)
        self.steps_per_epoch = self.total_steps = 1
        self.optimisers = []

    def steps(self, until_epoch: int | None = None) -> Iterator[Progress]:
        started = time.perf_counter()
        self.fitted = self.fit()
        self.progress = Progress(step=1, seconds=time.perf_counter() - started)
        yield self.progress

    def fit(self) -> dict[str, Any]:
        """Give the network its weights, and return what the card says of them."""
        fitter = _named(presets.preset(self.run.arch).fitter)
        return fitter(self.network, self.task, self.recipe, self.run)

    def record(self) -> dict[str, Any]:
        return self.fitted


def trainer_for(run: Run, frames: Frames, hardware: Hardware) -> Trainer:
    """Load a run's data, and give it to the kind of trainer that its preset names."""
    preset = presets.preset(run.arch)
    kind = Fitter if preset.fitter else _named(preset.trainer)
    return kind(run, *set_up(run, frames), hardware)


def class_weights(task: Task, recipe: Recipe) -> np.ndarray:
    return batches.class_weights(task.train.classes, task.classes) ** recipe.balance


def dev_scores(network: Network, task: Task, recipe: Recipe) -> dict[str, float]:
    """Accuracy on dev, and the score that chooses an epoch: it minds rare classes and pieces."""
    dev = task.dev.with_pieces() if recipe.crop else task.dev
    logits, _ = score(network.eval(), task.encoder, dev.texts, task.classes)
    right = logits.argmax(axis=1) == dev.classes
    return {
        "dev_accuracy": float(right[: len(task.dev)].mean()),
        "dev_score": float(np.average(right, weights=class_weights(task, recipe)[dev.classes])),
    }


def best_epoch(scores: list[float], window: int) -> int:
    """The middle epoch, counted from 1, of the run of `window` epochs whose worst score is best."""
    if len(scores) < window:
        return len(scores)
    worst = [min(scores[i : i + window]) for i in range(len(scores) - window + 1)]
    return max(range(len(worst)), key=lambda i: (worst[i], i)) + window // 2 + 1


def _named(name: str | None) -> Any:
    return pkgutil.resolve_name(f"charcnn.training.{name}")
