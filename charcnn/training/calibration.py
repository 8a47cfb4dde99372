"""Temperature scaling: divide the logits so that "80% sure" is right 80% of the time.

A network trained on whole texts is often too sure about a few words, so there is one temperature
for short text and one for text of the usual length, with a straight line (in logs) between.
A rare class can also get a head start, which is added to its scaled logit.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from tqdm import tqdm

from charcnn.card import Calibration
from charcnn.data.copies import loose_keys
from charcnn.inference import length_position, score
from charcnn.models.network import Network
from charcnn.training.batches import Examples, class_weights
from charcnn.training.loop import Trainer
from charcnn.training.task import Task

SHORT = 12  # characters
ENOUGH_ROWS = 150  # of held-out answers; they put an accuracy within 8 points, 19 times in 20
FOLDS = 4


class Answers(NamedTuple):
    """A network's logits for rows that it did not train on."""

    logits: np.ndarray
    y_true: np.ndarray
    lengths: np.ndarray


def calibrate(
    trainer: Trainer, network: Network, show: bool, stop: Callable[[], bool]
) -> Calibration:
    """The calibration of a trainer's best network: on dev, and on more rows if dev is small."""
    task = trainer.task
    answers = [_answers(network, task, task.dev), *cross_validate(trainer, show, stop)]
    logits, y_true, lengths = map(np.concatenate, zip(*answers, strict=True))
    usual = int(np.median(task.train.lengths()))
    return fit(logits, y_true, lengths.tolist(), usual, _rare_class_weights(trainer))


def cross_validate(
    trainer: Trainer, show: bool = False, stop: Callable[[], bool] = lambda: False
) -> list[Answers]:
    """Train again without each fold of the training rows, until enough rows have an answer."""
    answers: list[Answers] = []
    if trainer.progress.step < trainer.total_steps:
        return answers
    folds = list(_folds(trainer.task))
    for kept, held_out in tqdm(folds, "calibrating", delay=1, leave=False, disable=not show):
        other = trainer.on_rows(kept)
        if any(stop() for _ in other.steps(until_epoch=trainer.progress.kept_epoch)):
            break
        answers.append(
            _answers(other.best().freeze(), other.task, trainer.task.train.take(held_out))
        )
    return answers


def _folds(task: Task) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Stratified group k-fold: the rows to train on, and one of each other group of near copies."""
    missing = ENOUGH_ROWS - len(task.dev)
    if missing <= 0:
        return
    groups, classes = pd.factorize(loose_keys(task.typed))[0], task.train.classes
    rows = np.random.default_rng(0).permutation(np.unique(groups, return_index=True)[1])
    rows = rows[np.bincount(classes[rows])[classes[rows]] > 1]  # a class's only text stays in
    rows = rows[np.argsort(classes[rows], kind="stable")]
    for fold in range(min(FOLDS, len(rows))):
        held_out = rows[fold::FOLDS]
        kept = np.flatnonzero(~np.isin(groups, groups[held_out]))
        if missing > 0 and len(set(classes[kept])) > 1:
            yield kept, held_out
            missing -= len(held_out)


def _answers(network: Network, task: Task, examples: Examples) -> Answers:
    """For the texts and for a piece of each. Those that would get no label do not count."""
    mixed = examples.with_pieces()
    logits, seen = score(network, task.encoder, mixed.texts, task.classes)
    return Answers(logits[seen], mixed.classes[seen], mixed.lengths()[seen])


def _rare_class_weights(trainer: Trainer) -> np.ndarray:
    """Lift classes with under a quarter of an even share to a whole one, twentyfold at most.

    A network soon knows its few rare rows by heart, which undoes most of the logit adjustment.
    """
    to_half = class_weights(trainer.task.train.classes, trainer.task.classes)
    return np.where((to_half >= 2) & trainer.recipe.balance, np.minimum(2 * to_half, 20), 1.0)


def fit(
    logits: np.ndarray,
    truth: np.ndarray,
    lengths: Sequence[int],
    usual: int,
    weights: np.ndarray | None = None,
) -> Calibration:
    """What makes the true classes likeliest. A class whose weight is over 1 gets a head start."""
    ends = [float(SHORT), float(max(usual, 2 * SHORT))]
    position = torch.from_numpy(length_position(ends, lengths))
    weight = torch.from_numpy(np.ones(logits.shape[1]) if weights is None else weights).double()
    rare = (weight > 1) & torch.from_numpy(np.isin(np.arange(len(weight)), truth))
    logs = torch.zeros(2, dtype=torch.float64, requires_grad=True)
    starts = torch.zeros_like(weight, requires_grad=True)
    optimiser = torch.optim.LBFGS([logs, starts], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        scaled = torch.from_numpy(logits) / torch.lerp(logs[0], logs[1], position).exp()[:, None]
        misses = F.cross_entropy(
            scaled + starts * rare, torch.from_numpy(truth), weight, reduction="sum"
        )
        # The pull towards no change keeps a small or flawless dev split from promising certainty.
        total = misses + logs @ logs + starts @ starts
        total.backward()
        return total

    optimiser.step(loss)
    calibration = Calibration(lengths=ends, temperatures=logs.detach().exp().tolist())
    if rare.any():
        calibration["head_starts"] = starts.tolist()
    return calibration
