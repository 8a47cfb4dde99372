"""The pieces of text that excite each unit of each layer most: its top activations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from charcnn.analysis import layers
from charcnn.analysis.kernels import CONTEXT, Match
from charcnn.classifier import Classifier


@dataclass(frozen=True)
class Peaks:
    """Where in one text each channel of each layer is highest."""

    text: str
    values: list[np.ndarray]  # for each layer, (channels,)
    spans: list[np.ndarray]  # for each layer, (channels, 2): the characters seen from there


def peaks(model: Classifier, text: str) -> Peaks:
    text = text[: layers.MAX_LENGTH]
    stages = layers.flow(model, text)
    values = [stage.values.max(axis=0) for stage in stages]
    spans = [stage.spans.astype(np.int16)[stage.values.argmax(axis=0)] for stage in stages]
    return Peaks(text, values, spans)


def top(searched: Sequence[Peaks], layer: int, channel: int, count: int = 5) -> list[Match]:
    """The different phrases on which a unit is highest and above zero, strongest first."""
    reached = [one for one in searched if layer < len(one.values)]
    reached = [one for one in reached if channel < len(one.values[layer])]
    matches: dict[str, Match] = {}
    for one in sorted(reached, key=lambda one: -one.values[layer][channel]):
        (start, end), value = one.spans[layer][channel], float(one.values[layer][channel])
        if value <= 0 or len(matches) == count:
            break
        parts = one.text[:start][-CONTEXT:], one.text[start:end], one.text[end:][:CONTEXT]
        matches.setdefault(parts[1].lower(), Match(*parts, value))
    return list(matches.values())
