"""A GRU layer with its backward pass written out.

PyTorch has no fused CPU kernel for the GRU, and its autograd takes some twenty small steps for each
character. Only three of those must wait for the next character; the rest are done for all at once.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class GRU(nn.GRU):
    """One layer, batch first."""

    def forward(self, x: Any, state: Any = None) -> Any:
        if state is not None or not (x.is_cpu and x.requires_grad):
            return super().forward(x, state)
        w_in, w_state, b_in, b_state = self.parameters()
        states = _Steps.apply(F.linear(x.transpose(0, 1), w_in, b_in), w_state, b_state)
        return states.transpose(0, 1), states[-1:]


class _Steps(torch.autograd.Function):
    """From each character's share of the gates, (length, batch, 3 * hidden), to the states."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        (length, batch, _), size = inputs.shape, weight.shape[1]
        states, matrix = inputs.new_zeros(length + 1, batch, size), weight.T.contiguous()
        # The reset gate r, the update gate z, and what the last state offers to the new one, n.
        gates = F.pad(inputs[..., : 2 * size], (0, size)).add_(bias)
        (r, z, offer), n = gates.split(size, dim=2), inputs[..., 2 * size :].clone()
        steps = zip(
            states[:-1], states[1:], gates, gates[..., : 2 * size], r, z, offer, n, strict=True
        )
        for last, new, all_t, both_t, r_t, z_t, offer_t, n_t in steps:
            all_t.addmm_(last, matrix)
            both_t.sigmoid_()
            torch.lerp(n_t.addcmul_(r_t, offer_t).tanh_(), last, z_t, out=new)
        ctx.save_for_backward(weight, states[:-1], r, z, offer, n)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor | None, ...]:
        weight, last, r, z, offer, n = ctx.saved_tensors
        # How a new state moves with what goes into n, and with the three rows of `gates`.
        by_n = (1 - z).mul_(1 - n * n)
        by_offer = by_n * r
        by_r, by_z = (1 - r).mul_(by_offer).mul_(offer), (1 - z).mul_(z).mul_(last - n)
        gates = torch.stack([by_r, by_z, by_offer], dim=2)  # (length, batch, 3, hidden)
        flat = gates.flatten(2)
        slopes = F.pad(slopes, (0, 0, 0, 0, 1, 0)).contiguous()  # of `states`, with the first
        steps = zip(slopes[:-1], slopes[1:], slopes[1:, :, None], gates, flat, z, strict=True)
        for earlier, slope, spread, gates_t, flat_t, z_t in reversed(list(steps)):
            gates_t.mul_(spread)
            earlier.addcmul_(slope, z_t).addmm_(flat_t, weight)
        of_weight = flat.flatten(0, 1).T @ last.flatten(0, 1) if ctx.needs_input_grad[1] else None
        of_bias = flat.sum(dim=(0, 1))
        torch.mul(by_n, slopes[1:], out=gates[:, :, 2])  # the inputs reach n without passing r
        return flat, of_weight, of_bias
