"""The table of architectures. A new one needs a file in this folder and a line here."""

from __future__ import annotations

import pkgutil
from dataclasses import asdict, dataclass, field, fields
from functools import partial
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
    trainer: str = "loop:Trainer"  # "module:Class" in charcnn.training
    fitter: str | None = None  # "module:function" in charcnn.training, in place of the loop
    encoder: dict[str, Any] = field(default_factory=dict)  # its "kind", and that kind's fields
    length: int | None = 1014  # the most it reads; None for Wood-Doughty et al.'s limits
    vectors: bool = False  # its vocabulary comes from a word2vec file
    kernels: bool = True  # its first layer is a convolution
    cross_validates: bool = False  # it is quick enough to hold none of a few rows back for good
    grid: dict[str, list[Any]] = field(default_factory=dict)  # its paper's search, bar dropout


ZHANG = {
    "optimiser": "sgd",
    "learning_rate": 0.01,
    "schedule": "halving",
    "epochs": 33,
    "weight_decay": 1e-5,
}
CONVNET = {"epochs": 12, "crop": 0.8, "join": 0.04, "learning_rate": 4e-4}
ALPHABET_FIRST = ("alphabet", "characters", "bytes", "pinyin")
WOOD_DOUGHTY = {
    "optimiser": "adam",
    "learning_rate": 1e-4,
    "betas": (0.85, 0.997),
    "epochs": 200,
    "window": 3,
}
DROPOUTS = [0.0, 0.1, 0.2, 0.3, 0.4]  # Wood-Doughty et al. search these after its grid
RNN_GRID: dict[str, list[Any]] = {
    "hidden": [128, 256, 512],
    "layers": [1, 2, 3],
    "bidirectional": [False, True],
    "readout": ["last", "max"],
}
QUICK = {"batch_size": 64, "learning_rate": 2e-3, "muon_learning_rate": 0.04, "epochs": 10}
wood_doughty = partial(Preset, recipe=QUICK, paper=WOOD_DOUGHTY, length=None)
recurrent = partial(wood_doughty, kernels=False, grid=RNN_GRID)
baseline = partial(
    Preset, network="linear:Linear", paper={"lower": True}, length=5000, kernels=False
)
bag = partial(
    baseline,
    encodings=("words", "pinyin"),
    fitter="baselines:fit_bag",
    encoder={"kind": "words"},
)

PRESETS = {
    "pretrained-convnet": Preset(
        "Pretrained ConvNet",
        "fast.pretrained_convnet:FastPretrainedConvNet",
        encodings=("characters", "pinyin"),
        encoder={"kind": "subwords"},
        trainer="pretrained.trainer:HeadFitter",
        length=4000,
        cross_validates=True,
    ),
    "ngram-convnet": Preset(
        "N-gram ConvNet",
        "ngram_convnet:NgramConvNet",
        recipe={
            "epochs": 4,
            "batch_size": 64,
            "min_steps": 500,
            "learning_rate": 2e-3,
            "label_smoothing": 0,
        },
        encodings=("characters", "bytes", "pinyin"),
        encoder={"kind": "ngrams", "buckets": 2**20},
        trainer="heads:HeadsTrainer",
        length=4000,
    ),
    "small": Preset(
        "Small ConvNet",
        "fast.convnet:FastConvNet",
        recipe=CONVNET,
        paper=ZHANG | {"gaussian": 0.05},
        encodings=ALPHABET_FIRST,
    ),
    "large": Preset(
        "Large ConvNet",
        "fast.convnet:FastConvNet",
        {"filters": 1024, "hidden": 2048},
        recipe=CONVNET,
        paper=ZHANG | {"gaussian": 0.02},
        encodings=ALPHABET_FIRST,
    ),
    "cnn-a": wood_doughty(
        "CNN-A",
        "cnn_a:CnnA",
        options={"dropout": 0.3},
        recipe=QUICK | {"learning_rate": 1e-3, "muon_learning_rate": 0.05},
        grid={
            "width": [1, 2, 3],
            "filters": [128, 256],
            "layers": [1, 2, 3, 4],
            "norm": [False, True],
            "relu": [False, True],
        },
    ),
    "cnn-b": wood_doughty(
        "CNN-B",
        "cnn_b:CnnB",
        options={"dropout": 0.1},
        recipe=QUICK | {"learning_rate": 1e-3, "muon_learning_rate": 0.12, "epochs": 13},
        grid={"layers": [1, 2], "widest": [3, 5], "filters": [128, 256]},
    ),
    "bytenet": wood_doughty(
        "ByteNet",
        "bytenet:ByteNet",
        recipe=QUICK | {"muon_learning_rate": 0.02, "epochs": 4},
        grid={"blocks": [2, 3], "layers": [3, 4, 5], "filters": [128, 256]},
    ),
    "gru": recurrent("GRU", "rnn:Gru", recipe=QUICK | {"epochs": 8}),
    "lstm": recurrent("LSTM", "rnn:Lstm"),
    "bag-of-words": bag("Bag of words"),
    "bag-of-centroids": bag("Bag of centroids", vectors=True),
    "char-ngrams": baseline(
        "Character n-grams",
        encodings=("characters", "bytes", "pinyin"),
        fitter="baselines:fit_ngrams",
        encoder={"kind": "ngrams", "orders": (1, 2, 3, 4, 5, 6), "buckets": 780_000},
    ),
}
DEFAULT = "pretrained-convnet"


def limited(default: Any, **limit: Any) -> Any:
    """An option that may be at most `most`, or must be one of `choices`."""
    return field(default=default, metadata=limit)


def preset(arch: str) -> Preset:
    return choose("architecture", arch, PRESETS)


def network_class(arch: str) -> Any:
    return pkgutil.resolve_name(f"charcnn.models.{preset(arch).network}")


def full_options(arch: str, changes: dict[str, Any]) -> dict[str, Any]:
    """Every option of an architecture, with the user's changes checked and applied."""
    defaults = network_class(arch).Options(**preset(arch).options)
    options, limits = asdict(defaults), {f.name: f.metadata for f in fields(defaults)}
    if changes and not options:
        raise UserError(f"{arch} has no options to set; choose another architecture.")
    for name, value in changes.items():
        kind = type(choose(f"{arch} option", name, options))
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise UserError(f"The option {name} takes a value like {options[name]}, not {value!r}.")
        if kind is int and value < 1:
            raise UserError(f"The option {name} must be at least 1.")
        if "most" in limits[name] and value > limits[name]["most"]:
            raise UserError(f"The option {name} must be at most {limits[name]['most']}.")
        if "choices" in limits[name]:
            choose(name, value, dict.fromkeys(limits[name]["choices"]))
        if name == "dropout" and not 0 <= value < 1:
            raise UserError("The option dropout must be at least 0 and less than 1.")
    return options | changes


def build(arch: str, options: dict[str, Any], encoder: Encoder, num_classes: int) -> Network:
    """A network with fresh random weights."""
    network = network_class(arch)
    return network(network.Options(**full_options(arch, options)), encoder, num_classes)
