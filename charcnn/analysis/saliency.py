"""Signed scores for each id, through Captum.

Captum only ever gets a plain function of a float tensor, so it puts no hooks on a network that
other threads are using. The baseline is all zeros: the same text with every character blanked.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from charcnn.errors import choose
from charcnn.models.network import Network
from charcnn.text.encoders import FIRST

TOLERANCE = 0.02  # integrated gradients stops once its completeness error is below this
STEPS = (16, 32, 64, 128, 256)
BATCH_IDS = 8192  # how many ids Captum may put through the network at once


@dataclass(frozen=True)
class Question:
    """What is explained: the log-odds of one class against some others."""

    target: int
    rivals: list[int]
    temperature: float = 1.0

    def answer(self, logits: Tensor) -> Tensor:
        logits = logits / self.temperature
        return logits[:, self.target] - logits[:, self.rivals].logsumexp(dim=1)


@dataclass(frozen=True)
class Attribution:
    scores: np.ndarray
    error: float | None = None
    steps: int | None = None


Head = Callable[[Tensor], Tensor]  # the stem's output to the answer, for each row of a batch


def attribute(network: Network, ids: np.ndarray, question: Question, method: str) -> Attribution:
    """Score the ids of one text."""
    explain = choose("saliency method", method, _METHODS)
    if not (ids >= FIRST).any():
        return Attribution(np.zeros(len(ids)), 0.0 if explain is _integrated_gradients else None)
    x = network.embed(torch.from_numpy(ids.copy())[None]).detach()  # (1, length, width)
    mask = torch.ones(1, len(ids), dtype=torch.bool)

    def head(stemmed: Tensor) -> Tensor:
        return question.answer(network.head(stemmed, mask.expand(len(stemmed), -1)))

    with torch.enable_grad():
        return explain(network, head, x.requires_grad_())


def _integrated_gradients(network: Network, head: Head, x: Tensor) -> Attribution:
    from captum.attr import IntegratedGradients

    stemmed = network.stem(x)
    end = stemmed.detach()
    full, blank = head(torch.cat([end, torch.zeros_like(end)])).tolist()
    captum = IntegratedGradients(head, multiply_by_inputs=False)
    for steps in STEPS:
        slope = captum.attribute(end, n_steps=steps, internal_batch_size=_batch(x)).float()
        error = abs((slope * end).sum().item() - (full - blank)) / max(abs(full - blank), 1e-6)
        if error < TOLERANCE:
            break
    # The stem's own gradient is the same all along the path, so one pass back through it will do.
    (gradient,) = torch.autograd.grad(stemmed, x, slope)
    return Attribution(_per_id(gradient * x), error, steps)


def _input_x_gradient(network: Network, head: Head, x: Tensor) -> Attribution:
    from captum.attr import InputXGradient

    return Attribution(_per_id(InputXGradient(lambda x: head(network.stem(x))).attribute(x)))


def _occlusion(network: Network, head: Head, x: Tensor) -> Attribution:
    from captum.attr import Occlusion

    known = x.detach()[0].ne(0).any(dim=1)  # blanking a blank changes nothing, so skip those

    def with_only(shown: Tensor) -> Tensor:
        keep = torch.zeros(len(shown), len(known))
        keep[:, known] = shown
        return head(network.stem(x * keep.unsqueeze(2)))

    scores = np.zeros(len(known))
    if known.any():
        shown = torch.ones(1, int(known.sum()))
        drops = Occlusion(with_only).attribute(shown, (1,), perturbations_per_eval=_batch(x))
        scores[known.numpy()] = drops[0].numpy()
    return Attribution(scores)


def _batch(x: Tensor) -> int:
    return max(BATCH_IDS // x.shape[1], 1)


def _per_id(attributions: Tensor) -> np.ndarray:
    return attributions.detach()[0].sum(dim=1).double().numpy()


_METHODS = {
    "integrated-gradients": _integrated_gradients,
    "input-x-gradient": _input_x_gradient,
    "occlusion": _occlusion,
}
