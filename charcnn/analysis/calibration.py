"""Temperature scaling: divide the logits so that "80% sure" is right 80% of the time.

A network trained on whole texts is often too sure about a few words, so there is one temperature
for short text and one for text of the usual length, with a straight line (in logs) between.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

SHORT = 12  # characters
Calibration = dict[str, list[float]]  # two "lengths" and their "temperatures"


def temperature(calibration: Calibration, lengths: Sequence[int]) -> np.ndarray:
    short, usual = np.log(calibration["temperatures"])
    return np.exp(short + (usual - short) * _position(calibration["lengths"], lengths))


def fit(logits: np.ndarray, truth: np.ndarray, lengths: Sequence[int], usual: int) -> Calibration:
    """The two temperatures that make the true classes likeliest."""
    ends = [float(SHORT), float(max(usual, 2 * SHORT))]
    position = torch.from_numpy(_position(ends, lengths))
    logs = torch.zeros(2, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([logs], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        scaled = torch.from_numpy(logits) / torch.lerp(logs[0], logs[1], position).exp()[:, None]
        # The pull towards 1 keeps a small or flawless dev split from promising certainty.
        total = F.cross_entropy(scaled, torch.from_numpy(truth), reduction="sum") + logs @ logs
        total.backward()
        return total

    optimiser.step(loss)
    return {"lengths": ends, "temperatures": logs.detach().exp().tolist()}


def _position(ends: Sequence[float], lengths: Sequence[int]) -> np.ndarray:
    """0 for short text, 1 for text of the usual length or more."""
    return np.interp(np.log1p(lengths), np.log1p(ends), [0, 1])
