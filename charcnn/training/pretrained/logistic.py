"""Multinomial logistic regression by preconditioned conjugate gradients (Polak and Ribière).

The logits are linear in the weights, so a search along a direction needs no further pass over the
features. Ten steps, each of two passes, come close enough to the minimum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

STEPS, BLOCK_ROWS = 10, 2**14
TOLERANCE = 1e-4  # it stops sooner if the gradient's square has shrunk to this share
CURVATURE = 0.05  # of the cross-entropy in a logit, about, for the preconditioners

Linear = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Block:
    """Some columns X of the features. Their weights W cost `sum(penalty * W**2) / 2`."""

    times: Linear  # W to X @ W
    transposed_times: Linear
    penalty: Tensor  # (columns, 1)
    precondition: Linear  # about the inverse of the loss's Hessian


def fit(
    blocks: Sequence[Block], classes: Tensor, row_weights: Tensor, num_classes: int
) -> list[Tensor]:
    """Each block's weights, (columns, classes). A row whose weight is 0 is not learnt from."""
    weights = [torch.zeros(len(block.penalty), num_classes) for block in blocks]
    directions = [torch.zeros_like(w) for w in weights]
    last_steps, last_slope = [torch.zeros_like(w) for w in weights], float("inf")
    first_slope = 0.0
    logits = torch.zeros(num_classes, len(classes))  # a softmax is quicker down columns
    for _ in range(STEPS):
        errors = _errors(logits, classes, row_weights)
        grads = [
            block.transposed_times(errors).addcmul_(block.penalty, w)
            for block, w in zip(blocks, weights, strict=True)
        ]
        del errors  # for a million rows, each such matrix is large
        steps = [block.precondition(grad) for block, grad in zip(blocks, grads, strict=True)]
        slope = _dot(grads, steps)
        first_slope = first_slope or slope
        if slope <= TOLERANCE * first_slope:
            break
        momentum = max(slope - _dot(grads, last_steps), 0) / last_slope
        last_steps, last_slope = steps, slope
        change = torch.zeros_like(logits)
        for block, direction, step in zip(blocks, directions, steps, strict=True):
            change += block.times(direction.mul_(momentum).sub_(step)).T

        pulls = [block.penalty * d for block, d in zip(blocks, directions, strict=True)]
        penalty = _dot(pulls, weights), _dot(pulls, directions)
        size = _step_size(logits, change, classes, row_weights, *penalty)
        logits.add_(change, alpha=size)
        del change
        for w, direction in zip(weights, directions, strict=True):
            w.add_(direction, alpha=size)
    return weights


def _errors(logits: Tensor, classes: Tensor, row_weights: Tensor) -> Tensor:
    """The gradient of the weighted cross-entropy in the logits."""
    errors = logits.softmax(dim=0).mul_(row_weights)
    return errors.scatter_add_(0, classes[None], -row_weights[None]).T.contiguous()


def _step_size(
    logits: Tensor,
    change: Tensor,
    classes: Tensor,
    row_weights: Tensor,
    penalty_slope: float,
    penalty_curvature: float,
) -> float:
    """Newton's method along one direction, held between the sizes found too small and too large."""
    size, low, high = 0.0, 0.0, float("inf")
    wanted = float(row_weights @ change.gather(0, classes[None])[0])
    for _ in range(3):
        slope, curvature = penalty_slope + size * penalty_curvature - wanted, penalty_curvature
        for start in range(0, len(classes), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            some = change[:, rows]
            expected = logits[:, rows].add(some, alpha=size).softmax(dim=0).mul_(some)
            mean = expected.sum(dim=0)
            variance = expected.mul_(some).sum(dim=0) - mean**2
            slope += float(row_weights[rows] @ mean)
            curvature += float(row_weights[rows] @ variance.clamp(min=0))
        low, high = (size, high) if slope < 0 else (low, size)
        newton = size - slope / curvature
        size = newton if low <= newton <= high else (low + high) / 2
    return size


def _dot(these: Sequence[Tensor], those: Sequence[Tensor]) -> float:
    return sum(float(a.flatten() @ b.flatten()) for a, b in zip(these, those, strict=True))
