"""The one training loop, for every network, recipe and device."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.errors import UserError
from charcnn.inference import score
from charcnn.models.network import Network
from charcnn.text.encoders import Encoder
from charcnn.training import batches, distributed
from charcnn.training.batches import Examples
from charcnn.training.hardware import DTYPES, Hardware
from charcnn.training.optimisers import optimisers_for
from charcnn.training.recipes import Recipe

Weights = dict[str, Tensor]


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
    snapshots: dict[int, Weights] = field(default_factory=dict)  # of epochs still in the race

    def best_weights(self) -> Weights | None:
        return self.snapshots.get(self.kept_epoch)


class Trainer:
    def __init__(
        self, network: Network, task: Task, recipe: Recipe, hardware: Hardware, seed: int
    ) -> None:
        self.task, self.recipe, self.hardware, self.seed = task, recipe, hardware, seed
        self.start(network)
        self.network = network.to(hardware.device)
        self.optimisers = optimisers_for(network, recipe, DTYPES[hardware.precision])
        self.rates = [group["lr"] for group in self._groups()]
        self.steps_per_epoch = math.ceil(len(task.train) / recipe.batch_size)
        self.total_steps = recipe.epochs * self.steps_per_epoch
        # Rare classes train with a handicap, so they come out ahead once it is lifted.
        handicap = np.log(_favour(task, recipe))
        self.handicap = torch.tensor(handicap, dtype=torch.float32, device=hardware.device)
        self.together: torch.nn.Module = network  # under torchrun, joined to the other processes
        self.progress = Progress()

    def start(self, network: Network) -> None:
        """Give a new network its first weights."""
        if self.recipe.quick_start:
            network.quick_start()
        if self.recipe.gaussian:
            for weight in network.parameters():
                torch.nn.init.normal_(weight, std=self.recipe.gaussian)

    def steps(self) -> Iterator[Progress]:
        """Train, and yield after each step. All randomness follows from the seed and the step."""
        progress = self.progress
        self.together = distributed.together(self.network, self._ids(self.task.dev.texts[:1]))
        while progress.step < self.total_steps:
            epoch, done = divmod(progress.step, self.steps_per_epoch)
            rng = np.random.default_rng([self.seed, epoch])
            shown = self._examples(rng)
            for rows in batches.batches(shown.lengths(), self.recipe.batch_size, rng)[done:]:
                progress.losses.append(self.learn(shown, rows))
                progress.step += 1
                if progress.step % self.steps_per_epoch == 0:
                    self.end_epoch()
                yield progress

    def learn(self, examples: Examples, batch: np.ndarray) -> float:
        """One step down the gradient of one batch of rows. Returns its loss."""
        step = self.progress.step
        rows, share = distributed.share_of(batch)
        torch.manual_seed(self.seed * 1_000_003 + step * distributed.size() + distributed.rank())
        self.network.on_step(step / self.total_steps)
        for group, rate in zip(self._groups(), self.rates, strict=True):
            group["lr"] = rate * self.recipe.pace(step, self.steps_per_epoch)
        with self.hardware.autocast():
            logits = self.together.train()(self._ids([examples.texts[i] for i in rows]))
        truth = torch.from_numpy(examples.classes[rows]).to(self.hardware.device)
        # A network may have several readers. Each must get the answer right on its own.
        each = logits.float().reshape(len(rows), self.task.classes, -1) - self.handicap[:, None]
        truth = truth[:, None].expand(-1, each.shape[2])
        loss = share * F.cross_entropy(each, truth, label_smoothing=self.recipe.label_smoothing)
        self.network.zero_grad()
        loss.backward()
        if not math.isfinite(value := distributed.average(self.network, loss)):
            raise UserError(
                f"The loss became {value} at step {step + 1}; try another seed or recipe."
            )
        for optimiser in self.optimisers:
            optimiser.step()
        return value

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

    def _groups(self) -> list[dict[str, Any]]:
        return [group for optimiser in self.optimisers for group in optimiser.param_groups]

    def _ids(self, texts: list[str]) -> Tensor:
        return torch.from_numpy(self.task.encoder.units(texts)).to(self.hardware.device)

    def _examples(self, rng: np.random.Generator) -> Examples:
        task, recipe = self.task, self.recipe
        texts = task.reword(rng) if task.reword else task.train.texts
        texts = batches.crop(texts, recipe.crop, rng)
        texts = batches.join(
            Examples(texts, task.train.classes), recipe.join, task.encoder.length, rng
        )
        return Examples(texts, task.train.classes)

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


def dev_scores(network: Network, task: Task, recipe: Recipe) -> dict[str, float]:
    """Accuracy on dev, and the score that chooses an epoch: it minds rare classes and pieces."""
    dev = task.dev.with_pieces() if recipe.crop else task.dev
    logits, _ = score(network.eval(), task.encoder, dev.texts, task.classes)
    right = logits.argmax(axis=1) == dev.classes
    return {
        "dev_accuracy": float(right[: len(task.dev)].mean()),
        "dev_score": float(np.average(right, weights=_favour(task, recipe)[dev.classes])),
    }


def _favour(task: Task, recipe: Recipe) -> np.ndarray:
    return batches.class_weights(task.train.classes, task.classes) ** recipe.balance


def best_epoch(scores: list[float], window: int) -> int:
    """The middle epoch, counted from 1, of the run of `window` epochs whose worst score is best."""
    if len(scores) < window:
        return len(scores)
    worst = [min(scores[i : i + window]) for i in range(len(scores) - window + 1)]
    return max(range(len(worst)), key=lambda i: (worst[i], i)) + window // 2 + 1
