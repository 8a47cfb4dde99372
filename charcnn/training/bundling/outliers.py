"""Outlier exposure (Hendrycks, Mazeika and Dietterich 2019): teach a ConvNet when to be unsure.

A network that has only read news takes everything for news. So it trains a little longer, on its
own rows and on *outliers*, texts that belong to none of its classes. For those, the right answer
is that all classes are equally likely.
"""

import copy
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.classifier import Classifier
from charcnn.data.catalogue import BuiltIn
from charcnn.data.dataset import Dataset
from charcnn.data.load import load_dataset
from charcnn.models import presets
from charcnn.models.network import Network
from charcnn.training import batches, hardware
from charcnn.training.batches import Examples
from charcnn.training.bundling.adjusting import examples
from charcnn.training.recipes import Recipe

RECIPE = Recipe(optimiser="adam", learning_rate=1e-4, epochs=1, crop=0.6, weight_decay=0)
OUTLIER = -1  # in the place of a class
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


def expose(model: Classifier, data: Dataset, sets: Sequence[str]) -> Classifier:
    """A Small or Large ConvNet after one more epoch, with as many outliers as rows."""
    rng, machine = np.random.default_rng(0), hardware.find("cpu")
    train, outliers = examples(model, data.train), sentences(sets)
    chosen = rng.choice(len(outliers), len(train))
    texts = batches.crop(train.texts, RECIPE.crop, rng)
    texts += [model.encoder.prepare(outliers[i]) for i in chosen]
    shown = Examples(texts, np.append(train.classes, np.full(len(chosen), OUTLIER)))

    started = time.perf_counter()
    network = _fine_tuned(model, shown, machine, rng)
    card: Any = copy.deepcopy(model.card)
    card["training"]["outlier_exposure"] = {
        "sets": list(sets),
        "outliers": len(chosen),
        "settings": RECIPE.stored(),
        "seconds": round(time.perf_counter() - started, 1),
        "hardware": machine.name(),
    }
    return replace(model, network=network, card=card, folder=None)


def sentences(sets: Sequence[str]) -> list[str]:
    """The sentences of these sets' training texts."""
    texts = (text for name in sets for text in load_dataset(BuiltIn(name)).train.texts)
    return [sentence for text in texts for sentence in _SENTENCE_END.split(text) if sentence]


def targets(classes: Tensor, num_classes: int) -> Tensor:
    """(rows, num_classes) probabilities: one-hot for a class, and uniform for an outlier."""
    one_hot = F.one_hot(classes.clamp(min=0), num_classes).float()
    return one_hot.masked_fill(classes[:, None] == OUTLIER, 1 / num_classes)


def _fine_tuned(
    model: Classifier, shown: Examples, machine: hardware.Hardware, rng: np.random.Generator
) -> Network:
    card, num_classes = model.card, len(model.labels)
    steps = batches.batches(shown.lengths(), RECIPE.batch_size, rng)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network: Any = presets.build(card["arch"], card["options"], model.encoder, num_classes)
        network.load_state_dict(model.network.state_dict())
        network.convs[0].requires_grad_(False)  # the first layer keeps its kernels
        optimiser = torch.optim.Adam(network.parameters(), betas=RECIPE.betas, fused=True)
        for step, rows in enumerate(steps):
            optimiser.param_groups[0]["lr"] = RECIPE.learning_rate * RECIPE.pace(step, len(steps))
            batch = shown.take(rows)
            with machine.autocast():
                logits = network(torch.from_numpy(model.encoder.units(batch.texts)))
            wanted = targets(torch.from_numpy(batch.classes), num_classes)
            loss = F.cross_entropy(logits.float(), wanted, label_smoothing=RECIPE.label_smoothing)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    return network.freeze()
