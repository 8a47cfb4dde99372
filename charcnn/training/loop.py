"""The one training loop, for every network, recipe and device."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.analysis.scoring import score
from charcnn.errors import UserError
from charcnn.models.network import Network
from charcnn.text.encoders import Encoder
from charcnn.training import batches
from charcnn.training.batches import Examples
from charcnn.training.hardware import DTYPES, Hardware
from charcnn.training.optimisers import optimisers_for
from charcnn.training.recipes import Recipe


@dataclass(frozen=True)
class Task:
    """What there is to learn."""

    encoder: Encoder
    classes: int
    train: Examples
    dev: Examples
    reword: Callable[[np.random.Generator], list[str]] | None = None  # new texts for each epoch


@dataclass
class Progress:
    """All that the loop has done so far, beside the weights and the optimisers' state."""

    step: int = 0
    losses: list[float] = field(default_factory=list)  # of each step of the current epoch
    history: list[dict[str, float]] = field(default_factory=list)  # one entry an epoch
    kept_epoch: int = 0
    snapshots: dict[int, dict[str, Tensor]] = field(
        default_factory=dict
    )  # epochs still in the race


class Trainer:
    def __init__(
        self, network: Network, task: Task, recipe: Recipe, hardware: Hardware, seed: int
    ) -> None:
        if recipe.quick_start:
            network.quick_start()
        if recipe.gaussian:
            for weight in network.parameters():
                torch.nn.init.normal_(weight, std=recipe.gaussian)
        self.network = network.to(hardware.device)
        self.task, self.recipe, self.hardware, self.seed = task, recipe, hardware, seed
        self.optimisers = optimisers_for(network, recipe, DTYPES[hardware.precision])
        self.rates = [(g, g["lr"]) for o in self.optimisers for g in o.param_groups]
        self.steps_per_epoch = math.ceil(len(task.train) / recipe.batch)
        self.total_steps = recipe.epochs * self.steps_per_epoch
        self.favour = batches.favour(task.train.classes, task.classes) ** recipe.balance
        # Rare classes train with a handicap, so they come out ahead once it is lifted.
        self.handicap = torch.tensor(np.log(self.favour), dtype=torch.float32).to(hardware.device)
        self.progress = Progress()

    def steps(self) -> Iterator[Progress]:
        """Train, and yield after each step. All randomness follows from the seed and the step."""
        progress = self.progress
        while progress.step < self.total_steps:
            epoch, done = divmod(progress.step, self.steps_per_epoch)
            rng = np.random.default_rng([self.seed, epoch])
            shown = self._examples(rng)
            for rows in batches.batches(shown.lengths(), self.recipe.batch, rng)[done:]:
                ids = self.task.encoder.units([shown.texts[i] for i in rows])
                progress.losses.append(self.learn(ids, shown.classes[rows]))
                progress.step += 1
                if progress.step % self.steps_per_epoch == 0:
                    self._end_epoch()
                yield progress

    def learn(self, ids: np.ndarray, classes: np.ndarray) -> float:
        """One step down the gradient of one batch. Returns its loss."""
        step, device = self.progress.step, self.hardware.device
        torch.manual_seed(self.seed * 1_000_003 + step)
        self.network.reach(step / self.total_steps)
        for group, rate in self.rates:
            group["lr"] = rate * self.recipe.pace(step, self.steps_per_epoch)
        with self.hardware.autocast():
            logits = self.network.train()(torch.from_numpy(ids).to(device))
        truth = torch.from_numpy(classes).to(device)
        loss = F.cross_entropy(
            logits.float() - self.handicap, truth, label_smoothing=self.recipe.smoothing
        )
        self.network.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
        if not math.isfinite(value := loss.item()):
            raise UserError(
                f"The loss became {value} at step {step + 1}; try another seed or recipe."
            )
        return value

    def finish(self) -> None:
        """Go back to the epoch that was best on the dev split, if one has ended."""
        if self.progress.kept_epoch:
            self.network.load_state_dict(self.progress.snapshots[self.progress.kept_epoch])
        self.network.settle()

    def _examples(self, rng: np.random.Generator) -> Examples:
        task, recipe = self.task, self.recipe
        texts = task.reword(rng) if task.reword else task.train.texts
        texts = batches.crop(texts, recipe.crop, rng)
        texts = batches.join(
            Examples(texts, task.train.classes), recipe.join, task.encoder.length, rng
        )
        return Examples(texts, task.train.classes)

    def _end_epoch(self) -> None:
        progress, task = self.progress, self.task
        dev = task.dev.with_pieces() if self.recipe.crop else task.dev
        with self.hardware.autocast():
            logits, _ = score(self.network.eval(), task.encoder, dev.texts, task.classes)
        right = logits.argmax(axis=1) == dev.classes
        epoch = len(progress.history) + 1
        progress.history.append(
            {
                "epoch": epoch,
                "loss": float(np.mean(progress.losses)),
                "dev_accuracy": float(right[: len(task.dev)].mean()),
                "dev_score": float(np.average(right, weights=self.favour[dev.classes])),
            }
        )
        progress.losses = []
        progress.kept_epoch = best_epoch(
            [h["dev_score"] for h in progress.history], self.recipe.window
        )
        progress.snapshots[epoch] = self._snapshot()
        wanted = (progress.kept_epoch, *range(epoch - self.recipe.window // 2 + 1, epoch + 1))
        progress.snapshots = {e: w for e, w in progress.snapshots.items() if e in wanted}

    def _snapshot(self) -> dict[str, Any]:
        return {name: t.to("cpu", copy=True) for name, t in self.network.state_dict().items()}


def best_epoch(scores: list[float], window: int) -> int:
    """The middle epoch, counted from 1, of the run of `window` epochs whose worst score is best."""
    if len(scores) < window:
        return len(scores)
    worst = [min(scores[i : i + window]) for i in range(len(scores) - window + 1)]
    return max(range(len(worst)), key=lambda i: (worst[i], i)) + window // 2 + 1
