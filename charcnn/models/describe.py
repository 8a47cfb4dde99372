"""What a network tells of itself: its first layer's kernels, and each layer's work on a text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.conv import Conv
from charcnn.models.weights import count, shallow_copy
from charcnn.text.encoders import PAD


@dataclass(frozen=True)
class Kernels:
    """The convolutions that read the input, side by side. They share one dilation."""

    convs: list[Any]  # each a Conv or an nn.Conv1d
    frames: Callable[[Tensor], Tensor]  # (batch, length) ids to what they slide over

    @cached_property
    def widths(self) -> list[int]:
        return [len(kernel) for conv in self.convs for kernel in _weight(conv)]

    @cached_property
    def weight(self) -> Tensor:
        """(kernels, widest, inputs). A narrower kernel ends in zeros."""
        weights, widest = map(_weight, self.convs), max(self.widths)
        return torch.cat([F.pad(w, (0, 0, 0, widest - w.shape[1])) for w in weights])

    @cached_property
    def bias(self) -> Tensor:
        return torch.cat([_bias(conv) for conv in self.convs])

    @property
    def dilation(self) -> int:
        conv = self.convs[0]
        return conv.dilation if isinstance(conv, Conv) else conv.dilation[0]

    def ablate(self, kernel: int) -> None:
        """Make one kernel put out zeros. Call this only on the kernels of a `shallow_copy`."""
        for conv in self.convs:
            for name, values in list(conv.named_parameters()):
                keep = torch.arange(len(values)) != kernel
                keep = keep.reshape(-1, *[1] * (values.dim() - 1))
                setattr(conv, name, nn.Parameter(values * keep, requires_grad=False))
            kernel -= len(conv.weight)


@dataclass(frozen=True)
class Layer:
    name: str
    values: Tensor  # (frames, channels), or (channels,) once the text is one vector
    parameters: int = 0
    sees: Tensor | None = None  # (frames, 2): each frame's span of ids; None for the whole text
    padded: int | None = None  # how many frames there are if the input is padded to full length


def sliding(
    name: str, x: Tensor, parameters: int, field: int, stride: int = 1, padded: int | None = None
) -> Layer:
    """A layer whose frame i sees `field` ids, from id `i * stride` on. `x` is a batch of one."""
    starts = torch.arange(x.shape[1]) * stride
    return Layer(name, x[0], parameters, torch.stack([starts, starts + field], dim=1), padded)


def first_convolution(network: nn.Module) -> nn.Module | None:
    """The one that was defined first, unless an RNN comes before it."""
    for module in network.modules():
        if isinstance(module, nn.RNNBase):
            break
        if isinstance(module, Conv | nn.Conv1d):
            return module
    return None


def trace_layers(network: Any, ids: Tensor) -> list[Layer]:
    """The layers of any network: forward hooks record each module that has weights.

    Receptive fields are measured: a NaN put at one input reaches just the frames that see it.
    """
    x = network.embed(ids)
    length = x.shape[1]
    batch = x.repeat(length + 1, 1, 1)
    batch[torch.arange(length) + 1, torch.arange(length)] = torch.nan
    network, layers = shallow_copy(network), []
    names = {module: name for name, module in network.named_modules()}

    def record(module: nn.Module, inputs: Any, out: Any) -> None:
        out = out[0] if isinstance(out, tuple) else out  # an RNN also returns its last state
        out = out.mT if isinstance(module, nn.Conv1d) else out
        if out.dim() == 3 and len(out) == length + 1:
            reached = out[1:].isnan().any(dim=2).int()  # (inputs, frames)
            first, end = reached.argmax(dim=0), length - reached.flip(0).argmax(dim=0)
            sees = torch.stack([first, end], dim=1) * reached.amax(dim=0)[:, None]
            layers.append(Layer(names[module], out[0].clone(), count(module), sees))
        else:
            layers.append(Layer(names[module], out[0].flatten().clone(), count(module)))

    for module in names:
        if count(module) and not list(module.children()):
            module.register_forward_hook(record)
    logits = network.head(network.stem(batch), (ids != PAD).expand(len(batch), -1))[0]
    if not (layers and torch.equal(layers[-1].values, logits)):
        layers.append(Layer("Output", logits))
    others = count(network) - sum(layer.parameters for layer in layers)
    return [sliding("Input", x, max(others, 0), field=1), *layers]


def _weight(conv: Any) -> Tensor:
    return (conv.weight if isinstance(conv, Conv) else conv.weight.mT).detach()


def _bias(conv: Any) -> Tensor:
    return conv.weight.new_zeros(len(conv.weight)) if conv.bias is None else conv.bias.detach()
