"""Temperature scaling: divide the logits so that "80% sure" is right 80% of the time.

A network trained on whole texts is often too sure about a few words, so there is one temperature
for short text and one for text of the usual length, with a straight line (in logs) between.
A rare class can also get a head start, which is added to its scaled logit.
"""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from charcnn.card import Calibration
from charcnn.inference import length_position

SHORT = 12  # characters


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
