"""From prepared texts to calibrated logits, in batches of like length."""

from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from tqdm import tqdm

from charcnn.card import Calibration
from charcnn.models.network import Network
from charcnn.text.encoders import Encoder

BATCH_CHARACTERS = 8192  # small enough for the activations to stay in a CPU's cache
READ_CHARACTERS = 2**24  # a network that does each distinct word once gains from many at a time


@runtime_checkable
class ReadsTexts(Protocol):
    """A network that goes from prepared texts to logits with no padded ids between."""

    def from_texts(self, prepared: Sequence[str]) -> torch.Tensor: ...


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
    lengths = np.fromiter(map(len, prepared), int, len(prepared))
    if isinstance(network, ReadsTexts):
        starts = np.flatnonzero(np.diff((lengths + 16).cumsum() // READ_CHARACTERS, prepend=-1))
        batches = iter(np.split(np.arange(len(prepared)), starts)[1:])
    else:
        batches = like_lengths(lengths, BATCH_CHARACTERS * (1 if device.type == "cpu" else 16))
    for rows in _counted(batches, len(prepared)) if progress else batches:
        texts = [prepared[i] for i in rows.tolist()]
        with torch.inference_mode():
            if isinstance(network, ReadsTexts):
                ids, batch = None, network.from_texts(texts)
            else:
                ids = encoder.units(texts)
                batch = network(torch.from_numpy(ids).to(device))
        logits[rows] = batch.float().cpu().numpy()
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


def calibrate(
    calibration: Calibration, logits: torch.Tensor, lengths: Sequence[int]
) -> torch.Tensor:
    scale = torch.from_numpy(temperature(calibration, lengths)).to(logits.dtype)
    return logits / scale[:, None] + logits.new_tensor(calibration.get("head_starts", 0))


def temperature(calibration: Calibration, lengths: Sequence[int]) -> np.ndarray:
    short, usual = np.log(calibration["temperatures"])
    return np.exp(short + (usual - short) * length_position(calibration["lengths"], lengths))


def length_position(ends: Sequence[float], lengths: Sequence[int]) -> np.ndarray:
    """0 for short text, 1 for text of the usual length or more."""
    return np.interp(np.log1p(lengths), np.log1p(ends), [0, 1])
