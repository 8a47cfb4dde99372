"""Shortcuts for recurrent layers: occlusion that stops early, and the GRU's backward pass."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.fast.patches import Patches

STRETCH = 16  # characters that copies of a text are read for at a time
FORGOTTEN = 1e-6  # states this close differ by little more than rounding


def read_patches(cell: Any, x: Patches, readout: str) -> Tensor:
    """Each copy's "max" or "last" state in a layer that reads one way.

    A copy is read only from its patch on, and only until it has forgotten that.
    """
    lstm = isinstance(cell, nn.LSTM)  # its state has two parts
    state = x.base.new_zeros(1 + lstm, 1, 1, cell.hidden_size)  # the text's, then live copies'
    live = x.starts[:0]
    features = x.base.new_full((len(x.starts), cell.hidden_size), -torch.inf)
    for start in range(0, len(x.base), STRETCH):
        # Copies whose patch begins in this stretch start from the unchanged text's state.
        new = (x.starts // STRETCH == start // STRETCH).nonzero()[:, 0]
        live = torch.cat([live, new])
        state = torch.cat([state, state[:, :, :1].expand(-1, -1, len(new), -1)], dim=2)

        frames = x.base[None, start : start + STRETCH]
        frames = torch.cat([frames, x.only(live).window(start, frames.shape[1])])
        states, ends = cell(frames, tuple(state) if lstm else state[0])
        state = torch.stack(ends) if lstm else ends[None]
        read = states.amax(dim=1) if readout == "max" else states[:, -1]
        read = read[:1].expand_as(features).index_copy(0, live, read[1:])
        features = features.maximum(read) if readout == "max" else read

        differs = (state[:, :, 1:] - state[:, :, :1]).abs().amax(dim=(0, 1, 3)) > FORGOTTEN
        stays = differs | (x.starts[live] + x.width > start + STRETCH)
        live, state = live[stays], state[:, :, F.pad(stays, (1, 0), value=True)]
    return features


class GRU(nn.GRU):
    """One layer, batch first, with backpropagation through time written out.

    PyTorch has no fused CPU kernel for the GRU, and autograd takes some twenty small steps for each
    character. Only three must wait for the next character; the rest are done for all at once.
    """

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
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        weight, last, r, z, offer, n = ctx.saved_tensors
        # How a new state moves with what goes into n, and with the three rows of `gates`.
        by_n = (1 - z).mul_(1 - n * n)
        by_offer = by_n * r
        by_r, by_z = (1 - r).mul_(by_offer).mul_(offer), (1 - z).mul_(z).mul_(last - n)
        gates = torch.stack([by_r, by_z, by_offer], dim=2)  # (length, batch, 3, hidden)
        flat = gates.flatten(2)
        grads = F.pad(grad_output, (0, 0, 0, 0, 1, 0)).contiguous()  # of `states`, with the first
        steps = zip(grads[:-1], grads[1:], grads[1:, :, None], gates, flat, z, strict=True)
        for earlier, grad, spread, gates_t, flat_t, z_t in reversed(list(steps)):
            gates_t.mul_(spread)
            earlier.addcmul_(grad, z_t).addmm_(flat_t, weight)
        grad_weight = flat.flatten(0, 1).T @ last.flatten(0, 1) if ctx.needs_input_grad[1] else None
        grad_bias = flat.sum(dim=(0, 1))
        torch.mul(by_n, grads[1:], out=gates[:, :, 2])  # the inputs reach n without passing r
        return flat, grad_weight, grad_bias
