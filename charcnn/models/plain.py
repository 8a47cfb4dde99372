"""The first paper's ConvNet written the obvious way: one-hot, fully padded, stock layers.

The tests hold convnet.py to this network's answers, and the benchmarks race against it.
"""

import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.convnet import STACK, ConvNet


def plain_copy(network: ConvNet) -> nn.Sequential:
    """Stock layers with the weights of `network`."""
    layers: list[nn.Module] = []
    for source, (kernel, pool) in zip(network.convs, STACK, strict=True):
        weight = source.get_parameter("weight").transpose(1, 2)
        conv = nn.Conv1d(weight.shape[1], weight.shape[0], kernel)
        conv.load_state_dict({"weight": weight, "bias": source.get_parameter("bias")})
        layers += [conv, nn.ReLU(), nn.MaxPool1d(pool)] if pool > 1 else [conv, nn.ReLU()]
    layers.append(nn.Flatten())
    joined = network.join.weight.permute(2, 1, 0).flatten(1)
    for weight, bias in [
        (joined, network.join.bias),
        (network.hidden.weight, network.hidden.bias),
        (network.output.weight, network.output.bias),
    ]:
        linear = nn.Linear(weight.shape[1], weight.shape[0])
        linear.load_state_dict({"weight": weight, "bias": bias})
        layers += [linear, nn.ReLU(), nn.Dropout(network.dropout.p)]
    return nn.Sequential(*layers[:-2]).train(network.training)


def plain_input(network: ConvNet, ids: Tensor) -> Tensor:
    """One-hot frames padded to the full length, shape (batch, symbols, length)."""
    padded = F.pad(ids, (0, network.frames[0] - ids.shape[1]))
    return network.embed(padded).transpose(1, 2).contiguous()
