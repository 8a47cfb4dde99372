"""Carry out a run: load its data, train, calibrate, measure and store the model."""

import pkgutil
import re
import secrets
import time
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from charcnn import cards, held_out, store
from charcnn.analysis import calibration, metrics
from charcnn.analysis.scoring import score
from charcnn.classifier import Classifier
from charcnn.data.dataset import Dataset
from charcnn.errors import UserError
from charcnn.models import presets
from charcnn.training import hardware
from charcnn.training.loop import Task, Trainer
from charcnn.training.run import Run
from charcnn.training.task import Frames, set_up


def carry_out(run: Run, frames: Frames | None = None, progress: bool = True) -> Classifier:
    """Train the model that `run` describes, store it and return it as it was stored."""
    if not 0 <= run.seed < 2**32:
        raise UserError("The seed must be a whole number from 0 to 4294967295.")
    if run.name is not None:
        cards.free_folder(run.name, run.overwrite)  # refuse now, not after the training
    options = presets.full_options(run.arch, run.options)
    machine = hardware.find(run.device, run.precision)
    data, task, recipe = set_up(run, frames or {})
    started = time.perf_counter()
    with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
        torch.manual_seed(run.seed)
        network = presets.build(run.arch, options, task.encoder, task.classes)
        if fitter := presets.preset(run.arch).fitter:
            machine = hardware.Hardware("cpu", "float32", machine.threads)
            fit = pkgutil.resolve_name(f"charcnn.training.{fitter}")
            record = fit(network, task, recipe, run)
        else:
            trainer = Trainer(network, task, recipe, machine, run.seed)
            record = _train(trainer, progress)
    record |= {
        "recipe": run.recipe,
        "seed": run.seed,
        "thesaurus": run.thesaurus is not None,
        "seconds": round(time.perf_counter() - started, 1),
        "hardware": machine.name(),
        "precision": machine.precision,
        "torch": str(torch.__version__),
        "int8": run.int8,
        "command": run.command(),
    }
    card = {
        "name": run.name or _new_name(data.name, run.arch),
        "arch": run.arch,
        "options": options,
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "labels": data.labels,
        "data": data.about,
        "training": record,
    }
    return _finish(Classifier(task.encoder, network, card), run, data, task, progress)


def _train(trainer: Trainer, show: bool) -> dict[str, Any]:
    with tqdm(total=trainer.total_steps, unit="step", disable=not show, mininterval=0.5) as bar:
        for progress in trainer.steps():
            if not progress.losses:  # an epoch has just ended
                last = progress.history[-1]
                bar.desc = f"epoch {last['epoch']}/{trainer.recipe.epochs}"
                bar.set_postfix_str(
                    f"loss {last['loss']:.3f}, dev {last['dev_accuracy']:.1%}", False
                )
            bar.update()
    trainer.finish()
    return {
        "settings": asdict(trainer.recipe),
        "history": trainer.progress.history,
        "kept_epoch": trainer.progress.kept_epoch,
    }


def _finish(model: Classifier, run: Run, data: Dataset, task: Task, show: bool) -> Classifier:
    # From here on the network holds the weights as they will be stored, so the card is about those.
    packed = store.pack(model.network.state_dict(), run.int8)
    model.network.load_state_dict(store.unpack(packed))
    model.network.freeze()
    mixed = task.dev.with_pieces()
    logits, seen = score(model.network, task.encoder, mixed.texts, task.classes)
    usual = int(np.median(task.dev.lengths()))
    shares = np.bincount(task.train.classes, minlength=task.classes) / len(task.train)
    card = model.card | {
        "class_shares": shares.tolist(),
        "calibration": calibration.fit(
            logits[seen], mixed.classes[seen], mixed.lengths()[seen], usual
        ),
    }
    model = replace(model, card=card)
    splits = {"train": data.train, "dev": data.dev, "test": data.test}
    card["metrics"] = {
        name: metrics.evaluate(model, split.texts, split.labels, show)
        for name, split in splits.items()
    }
    folder = cards.free_folder(model.name, run.overwrite)
    # A catalogue set can be loaded again by name; a user's file may move or change.
    reloadable = data.about["catalogue"] and not (run.test or run.text or run.label)
    private = {} if reloadable else {held_out.FILE: held_out.serialise(data.test)}
    store.save(model, packed, folder, private, run.overwrite)
    return store.load(folder)


def _new_name(data: str, arch: str) -> str:
    stem = re.sub(r"\W+", "-", data)[:40].strip("-") or "model"
    return f"{stem}-{arch}-{secrets.token_hex(3)}"
