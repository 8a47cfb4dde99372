"""Fit a pretrained ConvNet's head, and keep what is needed to judge it on rows it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
import torch
from torch import Tensor

from charcnn.models.fast.pretrained_convnet import FastPretrainedConvNet
from charcnn.models.pretrained_convnet import Embedder, bundled_embedder
from charcnn.text.encoders import Encoder
from charcnn.text.subwords import Subwords
from charcnn.training.batches import Examples, class_weights
from charcnn.training.pretrained import readers, stacking
from charcnn.training.pretrained.features import Features, extract

NAME_WEIGHT = 3.0  # a class's name counts as this many of its rows
EVEN_ROWS = 20  # the classes' shares are taken as if each had this many rows more
_WORD = regex.compile(r"\p{L}{3}|\p{Han}")
_GAP = regex.compile(r"_|(?<=\p{Ll})(?=\p{Lu})")


class Fitted(NamedTuple):
    network: FastPretrainedConvNet
    without_fold: list[FastPretrainedConvNet]
    weights: dict[str, float]  # how much each reader counts
    logits: np.ndarray  # the final network's, for the rows


def name_examples(labels: Sequence[str], encoder: Encoder) -> Examples:
    """Each class's name as a text: "CardLost" is "card lost". "3" and "B2" are no words."""
    named = [i for i, label in enumerate(labels) if _WORD.search(label)]
    texts = [encoder.prepare(_GAP.sub(" ", labels[i])) for i in named]
    return Examples(texts, np.array(named, dtype=np.int64))


def fit(
    rows: Examples,
    names: Examples,
    num_classes: int,
    folds: Sequence[np.ndarray],
    refit: bool,
    embedder: Embedder | None = None,
) -> Fitted:
    """Fit once without each fold of `rows`, and blend the readers on those rows' answers.

    With `refit` the final network learns from every row. Otherwise it is the last fold's.
    """
    embedder = embedder or bundled_embedder()
    x = extract(embedder, rows.texts + names.texts, num_classes)
    classes = torch.from_numpy(np.concatenate([rows.classes, names.classes]))
    weights = row_weights(classes, len(rows), num_classes)

    held_out = [torch.from_numpy(fold) for fold in folds]
    each = [readers.fit(x, classes, weights.index_fill(0, at, 0), num_classes) for at in held_out]
    blend = stacking.usual(num_classes)
    if held_out:
        logits = torch.cat([r.logits(x)[at] for r, at in zip(each, held_out, strict=True)])
        blend = stacking.fit(logits, classes[torch.cat(held_out)], weights[torch.cat(held_out)])
    if refit:
        each.append(readers.fit(x, classes, weights, num_classes))
    networks = [_network(embedder, x, fitted, blend) for fitted in each]
    return Fitted(
        network=networks[-1],
        without_fold=networks[: len(folds)],
        weights=dict(zip(readers.NAMES, blend.weights.tolist(), strict=True)),
        logits=blend(each[-1].logits(x))[: len(rows)].numpy(),
    )


def row_weights(classes: Tensor, num_rows: int, num_classes: int) -> Tensor:
    """Weights that even out the classes while rows are few, and lift rare classes at any size."""
    weights = torch.ones(len(classes))
    weights[num_rows:] = NAME_WEIGHT
    totals = torch.bincount(classes, weights, num_classes)
    wanted = totals * torch.from_numpy(class_weights(classes.numpy(), num_classes)) + EVEN_ROWS
    return weights * (wanted / wanted.sum() * totals.sum() / totals).float()[classes]


def _network(
    embedder: Embedder, x: Features, fitted: readers.Readers, blend: stacking.Blend
) -> FastPretrainedConvNet:
    """The blended readers as one network: two tables of votes become one."""
    num_classes = fitted.output.shape[1]
    with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
        network = FastPretrainedConvNet(FastPretrainedConvNet.Options(), Subwords(), num_classes)
        network.assemble(embedder, len(x.ids))
    network.freeze()
    learnt, counted, features = blend.weights.tolist()
    network.ids, network.idf = x.ids, fitted.idf[:, 0]
    network.votes.copy_((learnt * fitted.learnt + counted * fitted.counted) @ blend.mixing)
    output = features * fitted.output @ blend.mixing
    network.output.weight.copy_(output[:-1].T)
    network.output.bias.copy_(output[-1] - x.embeddings.mean @ output + blend.bias)
    return network
