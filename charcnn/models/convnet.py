"""The Small and Large ConvNets of Zhang and LeCun's "Text Understanding from Scratch".

This is the definition, and it runs as it stands. fast/convnet.py gets the same answers sooner
from the same layers.
"""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.errors import UserError
from charcnn.models.network import Network
from charcnn.text.encoders import FIRST, Encoder

LAYERS = ((7, 3), (7, 3), (3, 1), (3, 1), (3, 1), (3, 3))  # Table 1: each kernel and pool size
MIN_LENGTH = 123  # the input length that leaves one frame after layer 6


class ConvNet(Network):
    @dataclass(frozen=True)
    class Options:
        filters: int = 256  # 1024 in the Large ConvNet
        hidden: int = 1024  # 2048
        dropout: float = 0.5

    def __init__(self, options: Options, encoder: Encoder, num_classes: int) -> None:
        super().__init__()
        if encoder.length < MIN_LENGTH:
            raise UserError(f"This ConvNet needs an input length of at least {MIN_LENGTH}.")
        self.length = encoder.length  # 1014
        self.alphabet_size = encoder.size - FIRST  # 69

        # Layers 1 to 6 are convolutions. A pool of size 1 changes nothing.
        self.convs: Any = nn.ModuleList()
        self.pools: Any = nn.ModuleList()
        channels, frames = self.alphabet_size, self.length
        for kernel_size, pool_size in LAYERS:
            self.convs.append(nn.Conv1d(channels, options.filters, kernel_size))
            self.pools.append(nn.MaxPool1d(pool_size))
            channels, frames = options.filters, (frames - kernel_size + 1) // pool_size

        # Layers 7 to 9 are fully connected (Table 2).
        self.join = nn.Linear(frames * channels, options.hidden)
        self.hidden = nn.Linear(options.hidden, options.hidden)
        self.output = nn.Linear(options.hidden, num_classes)
        self.dropout = nn.Dropout(options.dropout)

    def embed(self, ids: Tensor) -> Tensor:
        """One-hot frames (section 2.2). A character outside the alphabet is all zeros."""
        alphabet = torch.arange(self.alphabet_size, device=ids.device) + FIRST
        return (ids.unsqueeze(2) == alphabet).float()  # (batch, characters, 69)

    def head(self, x: Tensor, mask: Tensor) -> Tensor:
        x = F.pad(x.mT, (0, self.length - x.shape[1]))  # (batch, 69, 1014)
        for conv, pool in zip(self.convs, self.pools, strict=True):
            x = pool(conv(x).relu())  # (batch, filters, frames)
        x = x.mT.flatten(1)  # (batch, 34 frames * filters)
        x = self.dropout(self.join(x).relu())  # (batch, hidden)
        x = self.dropout(self.hidden(x).relu())  # (batch, hidden)
        return self.output(x)  # (batch, num_classes)
