"""The GRU and the LSTM (section 3.1 of the second paper)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from charcnn.models.embedded import Embedded, Shared, global_max
from charcnn.models.gru import GRU
from charcnn.models.parts import Layer, count
from charcnn.models.patches import Patches
from charcnn.models.presets import limited
from charcnn.text.encoders import Encoder

STRETCH = 16  # characters that copies of a text are read for at a time
FORGOTTEN = 1e-6  # states this close differ by little more than rounding


class Rnn(Embedded):
    """Each direction of each layer is a module that reads from the first frame to the last.

    Padding then always comes after the text and cannot reach its states. PyTorch's packed
    sequences would do as much, but they miss its fast CPU kernels.
    """

    cell: ClassVar[type[nn.GRU] | type[nn.LSTM]]

    @dataclass(frozen=True)
    class Options(Shared):
        hidden: int = limited(128, most=1024)
        layers: int = limited(1, most=4)
        bidirectional: bool = False
        readout: str = limited("max", choices=("last", "max"))

    def __init__(self, options: Options, encoder: Encoder, classes: int) -> None:
        directions = 2 if options.bidirectional else 1
        features = directions * options.hidden
        super().__init__(options, encoder, classes, features)
        self.readout = options.readout
        inputs = [options.embedding] + [features] * (options.layers - 1)
        self.forwards, self.backwards = (
            nn.ModuleList(self.cell(size, options.hidden, batch_first=True) for size in sizes)
            for sizes in (inputs, inputs if options.bidirectional else [])
        )

    def read(self, x: Tensor, mask: Tensor) -> Tensor:
        rows = torch.arange(len(x), device=x.device)[:, None]
        last = mask.sum(dim=1) - 1  # (batch, 1)
        mirror = (last - torch.arange(x.shape[1], device=x.device)) % x.shape[1]  # flips each text
        with torch.autocast(x.device.type, enabled=False):  # rounding would add up over the steps
            for i, forwards in enumerate(self.forwards):
                states = [forwards(x)[0]]  # (batch, length, hidden), in the order of reading
                if self.backwards:
                    states.append(self.backwards[i](x[rows, mirror])[0])
                    x = torch.cat([states[0], states[1][rows, mirror]], dim=2)
                else:
                    x = states[0]
        if self.readout == "max":
            return global_max(x, mask)
        return torch.cat(states, dim=2)[rows, last][:, 0]

    def patched(self, x: Patches) -> Tensor:
        """A copy is read only from its patch on, and only until it has forgotten that."""
        if self.backwards or len(self.forwards) > 1:
            return super().patched(x)
        cell: Any = self.forwards[0]
        lstm = isinstance(cell, nn.LSTM)  # its state has two parts
        state = x.base.new_zeros(1 + lstm, 1, 1, cell.hidden_size)  # the text's, then live copies'
        live = x.starts[:0]
        features = x.base.new_full((len(x.starts), cell.hidden_size), -torch.inf)
        for start in range(0, len(x.base), STRETCH):
            frames = x.base[None, start : start + STRETCH]
            new = (x.starts // STRETCH == start // STRETCH).nonzero()[:, 0]
            live = torch.cat([live, new])
            state = torch.cat([state, state[:, :, :1].expand(-1, -1, len(new), -1)], dim=2)
            frames = torch.cat([frames, x.only(live).window(start, frames.shape[1])])
            states, ends = cell(frames, tuple(state) if lstm else state[0])
            state = torch.stack(ends) if lstm else ends[None]
            read = states.amax(dim=1) if self.readout == "max" else states[:, -1]
            read = read[:1].expand_as(features).index_copy(0, live, read[1:])
            features = features.maximum(read) if self.readout == "max" else read
            differs = (state[:, :, 1:] - state[:, :, :1]).abs().amax(dim=(0, 1, 3)) > FORGOTTEN
            stays = differs | (x.starts[live] + x.width > start + STRETCH)
            live, state = live[stays], state[:, :, F.pad(stays, (1, 0), value=True)]
        return self.decide(features)

    def reading(self, x: Tensor) -> list[Layer]:
        found, steps = [], torch.arange(x.shape[1])
        start, end = torch.zeros_like(steps), torch.full_like(steps, len(steps))
        for i, forwards in enumerate(self.forwards):
            ways = [("", forwards, forwards(x)[0], start, steps + 1)]
            if self.backwards:
                states = self.backwards[i](x.flip(1))[0].flip(1)
                ways.append((", backwards", self.backwards[i], states, steps, end))
            for way, cell, states, *span in ways:
                # Above a layer that reads both ways, every state has seen the whole text.
                sees = torch.stack([start, end] if i and self.backwards else span, dim=1)
                name = f"{self.cell.__name__} {i + 1}{way}"
                found.append(Layer(name, states[0], count(cell), sees))
            x = torch.cat([way[2] for way in ways], dim=2)
        return found

    def muon_parameters(self) -> list[Tensor]:
        cells = (*self.forwards, *self.backwards)
        return [weight for cell in cells for weight in cell.parameters() if weight.dim() == 2]


class Gru(Rnn):
    cell = GRU


class Lstm(Rnn):
    cell = nn.LSTM
