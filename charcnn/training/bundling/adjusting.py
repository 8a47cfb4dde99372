"""Changes to a trained model's weights, after which its card must be measured again."""

from typing import Any

import numpy as np
import torch

from charcnn import held_out, store
from charcnn.analysis import metrics
from charcnn.classifier import Classifier
from charcnn.data.dataset import Dataset, Split
from charcnn.inference import score
from charcnn.training import calibration
from charcnn.training.batches import Examples


@torch.no_grad()
def favour_small_classes(model: Classifier, strength: float) -> None:
    """Logit adjustment (Menon et al. 2021) for the classes with fewer rows than the median."""
    shares = np.array(model.card["class_shares"])
    bias = strength * np.log(np.median(shares) / shares).clip(min=0)
    network: Any = model.network
    layer = network if hasattr(network, "bias") else network.output
    layer.bias += torch.from_numpy(bias).float()
    model.card["training"]["settings"]["logit_adjustment"] = strength


def prune(model: Classifier, num_ids: int) -> None:
    """Magnitude pruning: a pretrained ConvNet keeps only the n-grams with the strongest votes."""
    network: Any = model.network
    weights = network.state_dict()
    strength = weights["votes"].std(dim=1)
    strength[0] = torch.inf  # this row stands for all the n-grams that have none
    kept = strength.argsort(descending=True, stable=True)[:num_ids].sort().values
    weights |= {name: weights[name][kept] for name in ("ids", "idf", "votes")}
    network.resize(weights)
    network.load_state_dict(weights)
    model.card["parameters"] = network.freeze().num_weights()
    model.card["training"]["settings"]["pruned_to"] = len(kept)


def measure_again(model: Classifier, data: Dataset) -> None:
    """Calibrate and score the weights as they will be stored."""
    card, network, dev = model.card, model.network, examples(model, data.dev).with_pieces()
    stored = store.pack(network.state_dict(), card["training"]["int8"])
    network.load_state_dict(store.unpack(stored))
    logits, seen = score(network.freeze(), model.encoder, dev.texts, len(model.labels))
    lengths, usual = dev.lengths()[seen].tolist(), int(card["calibration"]["lengths"][1])
    card["calibration"] = calibration.fit(logits[seen], dev.classes[seen], lengths, usual)
    splits = {"train": held_out.train_sample(data.train), "dev": data.dev, "test": data.test}
    for part, split in splits.items():
        card["metrics"][part] = metrics.evaluate(model, split.texts, split.labels)


def examples(model: Classifier, split: Split) -> Examples:
    classes = np.array([model.labels.index(label) for label in split.labels])
    return Examples([model.encoder.prepare(text) for text in split.texts], classes)
