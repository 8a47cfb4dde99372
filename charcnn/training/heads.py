"""The two parts of training ngram-convnet that are not gradient descent: counting and blending."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from charcnn.inference import like_lengths
from charcnn.models.ngram_convnet import NgramConvNet
from charcnn.text.encoders import FIRST, Encoder
from charcnn.training.batches import Examples
from charcnn.training.loop import Trainer

USUAL_BLEND = (0.5, 0.5, 0.3)  # a small dev split cannot move the blend far from this


class HeadsTrainer(Trainer):
    network: NgramConvNet

    def start(self, network: Any) -> None:
        count(network, self.task.encoder, self.task.train)

    def end_epoch(self) -> None:
        blend(self.network, self.task.encoder, self.task.dev, self.logit_adjustment)
        super().end_epoch()


def count(network: NgramConvNet, encoder: Encoder, train: Examples) -> None:
    """Count in how many texts of each class each n-gram occurs, and start the network from that."""
    counts = np.zeros(network.votes.shape, dtype=np.float32)
    for rows, ids in _batches(encoder, train):
        ids = np.sort(ids.astype(np.int32), axis=1)
        first = (np.diff(ids, axis=1, prepend=0) > 0) & (ids >= FIRST)
        cells = (ids.astype(np.int64) * network.num_classes + train.classes[rows, None])[first]
        np.add.at(counts.reshape(-1), cells, np.float32(1))
    by_class = torch.from_numpy(counts)
    texts = by_class.sum(dim=1)
    idf = ((len(train) + 1) / texts.clamp(min=1)).log() * (texts > 0)
    common = torch.zeros(len(texts), dtype=torch.bool)
    common[texts.argsort(descending=True, stable=True)[: len(network.vectors) - 1]] = True
    # Multinomial naive Bayes, as if every class had the same amount of text.
    totals = by_class.sum(dim=0).clamp(min=1)
    weights = by_class.mul_(totals.mean() / totals).add_(0.5).log_()
    weights -= weights.mean(dim=1, keepdim=True)
    network.start_from(idf[:, None], common & (texts > 1), weights)


def blend(network: NgramConvNet, encoder: Encoder, dev: Examples, logit_adjustment: Tensor) -> None:
    """Stacking: weigh the heads so that the dev split's true classes are likeliest."""
    logits = torch.empty(len(dev), network.num_classes, len(USUAL_BLEND))
    device = logit_adjustment.device
    for rows, ids in _batches(encoder, dev):
        with torch.no_grad():
            logits[rows] = network.eval().heads(torch.from_numpy(ids).to(device)).cpu()
    y_true, shift = torch.from_numpy(dev.classes), torch.zeros(3, requires_grad=True)
    optimiser = torch.optim.LBFGS([shift], max_iter=30, line_search_fn="strong_wolfe")

    def weights() -> Tensor:
        return torch.tensor(USUAL_BLEND) * shift.exp()

    def loss() -> Tensor:
        optimiser.zero_grad()
        blended = logits @ weights() - logit_adjustment.cpu()
        total = F.cross_entropy(blended, y_true, reduction="sum")
        total = total + shift @ shift  # a Gaussian prior around the usual blend
        total.backward()
        return total

    optimiser.step(loss)
    network.blend.copy_(weights().detach())


def _batches(encoder: Encoder, examples: Examples) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for rows in like_lengths(examples.lengths(), 16_000):
        yield rows, encoder.units([examples.texts[i] for i in rows])
