"""The baseline that the benchmarks race against: the ConvNet as one stock nn.Sequential."""

import copy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.convnet import ConvNet
from charcnn.text.encoders import FIRST


def plain_copy(network: ConvNet) -> nn.Sequential:
    """Copies of the network's layers, with their weights in PyTorch's usual memory layout."""
    network = copy.deepcopy(network).requires_grad_()
    # nn.Flatten goes filter by filter, where the network goes frame by frame.
    by_frame = network.join.weight.data.unflatten(1, (-1, network.convs[-1].out_channels))
    network.join.weight.data = by_frame.mT.flatten(1)
    for weight in network.parameters():
        weight.data = weight.data.clone(memory_format=torch.contiguous_format)
    layers: list[nn.Module] = []
    for conv, pool in zip(network.convs, network.pools, strict=True):
        layers += [conv, nn.ReLU(), pool] if pool.kernel_size > 1 else [conv, nn.ReLU()]
    layers.append(nn.Flatten())
    for linear in (network.join, network.hidden):
        layers += [linear, nn.ReLU(), network.dropout]
    return nn.Sequential(*layers, network.output).train(network.training)


def plain_input(network: ConvNet, ids: Tensor) -> Tensor:
    """One-hot frames padded to the full length, shape (batch, symbols, length)."""
    ids = F.pad(ids, (0, network.length - ids.shape[1])).unsqueeze(1)
    one_hot = torch.zeros(
        len(ids), FIRST + network.alphabet_size, network.length, device=ids.device
    )
    return one_hot.scatter_(1, ids, 1)[:, FIRST:].contiguous()
