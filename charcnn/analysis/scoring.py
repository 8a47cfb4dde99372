"""Run a network over many texts, in batches of like length."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from tqdm import tqdm

from charcnn.models.network import Network
from charcnn.text.encoders import Encoder

BATCH_CHARACTERS = 8192  # small enough for the activations to stay in a CPU's cache


def score(
    network: Network,
    encoder: Encoder,
    prepared: Sequence[str],
    classes: int,
    progress: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The logits of prepared texts, and whether the network could see any of each."""
    device = next(network.parameters()).device
    logits, seen = np.empty((len(prepared), classes)), np.empty(len(prepared), dtype=bool)
    budget = BATCH_CHARACTERS * (1 if device.type == "cpu" else 16)
    batches = like_lengths(np.array([len(text) for text in prepared]), budget)
    for rows in _counted(batches, len(prepared)) if progress else batches:
        texts = [prepared[i] for i in rows]
        ids = encoder.units(texts)
        with torch.inference_mode():
            logits[rows] = network(torch.from_numpy(ids).to(device)).float().cpu().numpy()
        seen[rows] = encoder.sees(texts, ids)
    return logits, seen


def like_lengths(lengths: np.ndarray, budget: int) -> Iterator[np.ndarray]:
    """Batches of row numbers that hold about `budget` characters each, padding included."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        rows = max(budget // max(lengths[order[0]], 16), 1)
        yield order[:rows]
        order = order[rows:]


def _counted(batches: Iterator[np.ndarray], total: int) -> Iterator[np.ndarray]:
    with tqdm(total=total, unit="row", delay=1, leave=False) as bar:
        for rows in batches:
            yield rows
            bar.update(len(rows))
