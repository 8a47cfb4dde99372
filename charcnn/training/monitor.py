"""What a background job tells the app about itself: curves, kernels, speed and time left."""

import time
from contextlib import suppress
from statistics import fmean

import numpy as np

from charcnn import paths
from charcnn.analysis import first_layer
from charcnn.training.jobs import Job
from charcnn.training.training import Training

INTERVAL = 0.5  # seconds between reports
MAX_POINTS = 400  # on the curve of the loss
KERNELS = 32  # enough to see them take shape


class Monitor:
    def __init__(self, job: Job, training: Training) -> None:
        self.job, self.training, self.last = job, training, 0.0
        self.losses: list[float] = []  # since the last report
        trainer = training.trainer
        epoch = trainer.progress.step / trainer.steps_per_epoch if trainer else 0
        # A resumed job goes over the steps since its checkpoint again.
        self.curve = [point for point in job.read("progress").get("curve", []) if point[0] <= epoch]

    def after_step(self) -> None:
        training, trainer = self.training, self.training.trainer
        assert trainer
        progress = trainer.progress
        self.losses += progress.losses[-1:]
        if time.monotonic() - self.last < INTERVAL and progress.step < trainer.total_steps:
            return
        epoch, done = progress.step / trainer.steps_per_epoch, progress.step / trainer.total_steps
        if self.losses:
            self.curve.append([epoch, fmean(self.losses)])
        if len(self.curve) > MAX_POINTS:
            self.curve = self.curve[::2]
        report = {
            "done": done,
            "epoch": epoch,
            "epochs": training.recipe.epochs,
            "rows_per_second": epoch * len(training.task.train) / training.seconds,
            "seconds_left": training.seconds * (1 - done) / done,
            "hardware": training.machine.name(),
            "curve": self.curve,
            "history": progress.history,
        }
        with suppress(OSError):  # a missed report is no reason to stop training
            self._save_kernels()
            self.job.write("progress", report)
        self.losses, self.last = [], time.monotonic()

    def _save_kernels(self) -> None:
        network = self.training.network
        if layer := first_layer.of(network, self.training.task.encoder):
            weights = layer.weights
        elif kernels := network.describe_kernels():  # they read n-grams' embeddings
            weights = kernels.weight.detach().float().cpu().numpy()
        else:
            return
        with paths.atomic_write(self.job.kernels) as draft, draft.open("wb") as file:
            np.save(file, weights[:: -(-len(weights) // KERNELS)])
