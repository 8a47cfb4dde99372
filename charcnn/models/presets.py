"""The table of architectures. A new one needs a file in this folder and a line here."""

from __future__ import annotations

import pkgutil
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from charcnn.errors import UserError, choose

if TYPE_CHECKING:  # the command line lists the presets without loading torch
    from charcnn.models.network import Network
    from charcnn.text.encoders import Encoder


@dataclass(frozen=True)
class Preset:
    title: str
    network: str  # "module:Class" within charcnn.models
    options: dict[str, Any] = field(default_factory=dict)  # where it differs from Class.Options
    recipe: dict[str, Any] = field(default_factory=dict)  # where it differs from Recipe
    paper: dict[str, Any] | None = None  # its paper's recipe, in the same form
    encodings: tuple[str, ...] = ("characters", "bytes", "alphabet", "pinyin")  # best first
    fitter: str | None = None  # "module:function" in charcnn.training, in place of the loop


ZHANG = {"optimiser": "sgd", "rate": 0.01, "schedule": "halving", "epochs": 33, "decay": 1e-5}
CONVNET = {"epochs": 12, "crop": 0.8, "join": 0.04, "rate": 4e-4}
ALPHABET_FIRST = ("alphabet", "characters", "bytes", "pinyin")

PRESETS = {
    "small": Preset(
        "Small ConvNet",
        "convnet:ConvNet",
        recipe=CONVNET,
        paper=ZHANG | {"gaussian": 0.05},
        encodings=ALPHABET_FIRST,
    ),
    "large": Preset(
        "Large ConvNet",
        "convnet:ConvNet",
        {"filters": 1024, "hidden": 2048},
        recipe=CONVNET,
        paper=ZHANG | {"gaussian": 0.02},
        encodings=ALPHABET_FIRST,
    ),
}
DEFAULT = "small"


def preset(arch: str) -> Preset:
    return choose("architecture", arch, PRESETS)


def network_class(arch: str) -> Any:
    return pkgutil.resolve_name(f"charcnn.models.{preset(arch).network}")


def full_options(arch: str, changes: dict[str, Any]) -> dict[str, Any]:
    """Every option of an architecture, with the user's changes checked and applied."""
    options = asdict(network_class(arch).Options(**preset(arch).options))
    for name, value in changes.items():
        kind = type(choose(f"{arch} option", name, options))
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise UserError(f"The option {name} takes a value like {options[name]}, not {value!r}.")
        if kind is int and value < 1:
            raise UserError(f"The option {name} must be at least 1.")
        if name == "dropout" and not 0 <= value < 1:
            raise UserError("The option dropout must be at least 0 and less than 1.")
    return options | changes


def build(arch: str, options: dict[str, Any], encoder: Encoder, classes: int) -> Network:
    """A network with fresh random weights."""
    network = network_class(arch)
    return network(network.Options(**full_options(arch, options)), encoder, classes)
