"""The experiments behind the bundled models and the papers' tables.

First come the runs, then how their results are kept, and last the tables that are made of those.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from charcnn import library, paths, registry, results
from charcnn.card import Card
from charcnn.models.presets import preset
from charcnn.training.run import Run

if TYPE_CHECKING:
    from charcnn.classifier import Classifier

OURS = "ngram-convnet"
BASELINES = ("char-ngrams", "bag-of-words", "bag-of-centroids")
WOOD_DOUGHTY = ("cnn-a", "cnn-b", "bytenet", "gru", "lstm")
EVERY = (OURS, *BASELINES, *WOOD_DOUGHTY, "small")
MAIN_SETS = ("sst2", "semeval2017", "ag-news", "lid-tatoeba")
OTHER_SETS = ("dbpedia", "amazon", "yahoo-titles", "chinese-headlines", "yelp", "lid-ntrex")
ALL_SETS = MAIN_SETS + OTHER_SETS
ZHANG_SETS = ("ag-news", "dbpedia", "amazon", "amazon-polarity", "yahoo-titles")
LARGER_SETS = ("semeval2017", "ag-news", "lid-tatoeba", "yahoo-titles", "lid-ntrex")
WIDER = {"embedding": 32, "filters": 256, "widest": 7}
TUNED: dict[str, dict[str, Any]] = {  # chosen on dev, where they beat the defaults
    "sst2-cnn-b": {"options": WIDER, "crop": 0.6, "epochs": 16},
}
INTRODUCTION = """# The papers' tables

Made by `charcnn reproduce --table`. Accuracy is on the test split, in percent, with half the width
of its 95% interval. [Results](results.md) says how to read these figures.
"""
HEADER = ("Model", "Ours", "Published", "Epochs", "Seed", "Seconds", "Hardware")


def _run(data: str, arch: str, variant: str = "", **settings: Any) -> Run:
    if arch in WOOD_DOUGHTY and data in LARGER_SETS and "recipe" not in settings:
        settings = {"epochs": 6 if arch.startswith("cnn") else 3} | settings
    if arch in WOOD_DOUGHTY and data.startswith("lid") and "encoding" not in settings:
        settings = {"options": {"embedding": 512}} | settings  # as in their section 3.4
    name = "-".join(filter(None, [data, arch, variant]))
    return Run(data, name=name, arch=arch, **settings | TUNED.get(name, {}))


def _smaller(buckets: int, vectors: int, **more: float) -> dict[str, Any]:
    """A smaller ngram-convnet than the default, so that all bundled models fit in 56 MB."""
    return {"arch": OURS, "options": {"buckets": buckets, "vectors": vectors} | more}


BUNDLED = [
    replace(run, int8=True)
    for run in [
        _run("ag-news", "small", epochs=22),
        *(_run("ag-news", arch) for arch in ("cnn-b", "gru", "bag-of-words", "char-ngrams")),
        Run("ag-news", name=f"ag-news-{OURS}", **_smaller(500_000, 40_000)),
        Run("sentiment", name="sentiment", arch="pretrained-convnet"),
        Run(
            "languages",
            name="languages",
            epochs=1,
            **_smaller(130_000, 20_000, longest=5, dropout=0.3),
        ),
        Run("dbpedia", name="dbpedia", **_smaller(180_000, 20_000)),
        Run(
            "chinese-headlines",
            name="chinese-news",
            encoding="pinyin",
            **_smaller(260_000, 20_000, longest=10),
        ),
        Run("cldr", name="cldr", arch="cnn-a"),
    ]
]
# Three of them go through more than `charcnn train` does; training/bundling/ has those stages.
NEWS, SENTIMENT, LANGUAGES = "ag-news-small", "sentiment", "languages"
OUTLIERS = ("amazon", "yelp", "sst2")
LOGIT_ADJUSTMENT = {SENTIMENT: 3.0, LANGUAGES: 1.4}  # chosen on dev splits
SENTIMENT_IDS = 330_000  # of 11 bytes each


def _grid(
    sets: tuple[str, ...], archs: tuple[str, ...], variant: str = "", **settings: Any
) -> Iterator[Run]:
    for data in sets:
        for arch in archs:
            # The word vectors are English.
            if arch != "bag-of-centroids" or not data.startswith(("lid", "chinese")):
                yield _run(data, arch, variant, **settings)


def _unbundled(*grids: Iterator[Run]) -> list[Run]:
    """A bundled model's card already fills its cell."""
    taken = {run.name for run in BUNDLED}
    return [run for grid in grids for run in grid if run.name not in taken]


STAGES = {
    OURS: _unbundled(
        _grid(ALL_SETS, (OURS,), "default"),
        _grid(ALL_SETS, (OURS,), "no-convolution", options={"convolution": False}),
    ),
    "architectures": _unbundled(
        _grid(MAIN_SETS, EVERY[1:]),
        _grid(("lid-tatoeba",), ("char-ngrams", *WOOD_DOUGHTY), "bytes", encoding="bytes"),
    ),
    "thesaurus": _unbundled(
        _grid(("sst2", *ZHANG_SETS), ("small",), "thesaurus", thesaurus="auto")
    ),
    "other-sets": _unbundled(_grid((*OTHER_SETS, "amazon-polarity"), EVERY[1:])),
    "paper-recipes": _unbundled(
        _grid(MAIN_SETS, ("char-ngrams", *WOOD_DOUGHTY, "small"), "paper", recipe="paper"),
        _grid(("ag-news",), ("small",), "paper-thesaurus", recipe="paper", thesaurus="auto"),
    ),
    "large": _unbundled(
        _grid(ZHANG_SETS, ("large",)),
        _grid(ZHANG_SETS, ("large",), "thesaurus", thesaurus="auto"),
    ),
}


def record(run: Run, into: Path) -> Card:
    """Keep a run's card as `into/NAME.json`. Of the weights, only Large's first layer is kept."""
    file = into / f"{run.name}.json"
    if not file.is_file():
        folder, card = _trained(run)
        into.mkdir(parents=True, exist_ok=True)
        if run.arch == "large":
            _keep_first_layer(folder, file.with_suffix(".npy"))
        del card["character_counts"], card["bundled"]
        card |= {"name": run.name, "bytes": registry.stored_bytes(folder)}
        paths.write_atomically(file, json.dumps(card, separators=(",", ":")).encode() + b"\n")
        library.delete(folder.name)
    return json.loads(file.read_text(encoding="utf-8"))


def bundle(run: Run, into: Path) -> Card:
    """Keep a run's whole model as the folder `into/NAME`."""
    from charcnn import store
    from charcnn.training.bundling import word_pieces

    target = into / str(run.name)
    if not target.is_dir():
        model = word_pieces.train(run) if run.name == LANGUAGES else store.load(_trained(run)[0])
        folder = model.folder
        model.card["training"]["command"] = replace(run, name=None).command()
        if run.name in (NEWS, SENTIMENT, LANGUAGES):
            model = _adjusted(model, run)
        store.save(model, store.pack(model.network.state_dict(), run.int8), target, borrow=True)
        if folder:
            library.delete(folder.name)
    return registry.read_card(target)


def _adjusted(model: "Classifier", run: Run) -> "Classifier":
    from charcnn.training import task
    from charcnn.training.bundling import adjusting, outliers

    data = task.load(run, {})
    if run.name == NEWS:
        model = outliers.expose(model, data, OUTLIERS)
    else:
        adjusting.favour_small_classes(model, LOGIT_ADJUSTMENT[str(run.name)])
    if run.name == SENTIMENT:
        adjusting.prune(model, SENTIMENT_IDS)
    adjusting.measure_again(model, data)
    model.card["training"]["command"] = f"charcnn reproduce bundled --only={run.name}"
    return model


def _trained(run: Run) -> tuple[Path, dict[str, Any]]:
    from charcnn.training.runner import carry_out_all

    # It trains under a name of its own, so that it cannot be taken for one of the user's models.
    card: dict[str, Any] = dict(*carry_out_all([replace(run, name=f"reproducing-{run.name}")]))
    card["training"]["command"] = replace(run, name=None).command()
    return registry.trained() / card["name"], card


def _keep_first_layer(folder: Path, file: Path) -> None:
    import numpy as np

    from charcnn import store
    from charcnn.analysis import first_layer

    model = store.load(folder)
    if layer := first_layer.of(model.network, model.encoder):
        np.save(file, layer.weights.astype(np.float16))


def markdown() -> str:
    known = results.recorded() | {c["name"]: c for c in registry.read_cards()[0] if c["bundled"]}
    by_data = attrgetter("data")
    runs = sorted(chain(BUNDLED, *STAGES.values()), key=by_data)
    tables = (_table(data, list(group), known) for data, group in groupby(runs, by_data))
    return "\n".join([INTRODUCTION, *tables])


def _table(data: str, runs: list[Run], known: dict[str, Card]) -> str:
    done = [(run, known[run.name]) for run in runs if run.name in known]
    lines = [f"## {data}", ""]
    if done:
        counts = ", ".join(f"{n:,} {split}" for split, n in done[0][1]["data"]["rows"].items())
        rows = [HEADER, ["---"] * len(HEADER), *(_row(run, card) for run, card in done)]
        lines += [f"Rows: {counts}.", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
    if missing := [_title(run) for run in runs if run.name not in known]:
        lines += [f"Not run: {'; '.join(missing)}.", ""]
    return "\n".join(lines)


def _title(run: Run) -> str:
    notes = {
        "bundled": run in BUNDLED,
        "no convolution": run.options.get("convolution") is False,
        "thesaurus": run.thesaurus,
        "paper recipe": run.recipe == "paper",
        str(run.encoding): run.encoding,
    }
    return ", ".join([preset(run.arch).title, *(note for note, holds in notes.items() if holds)])


def _row(run: Run, card: Card) -> list[str]:
    scores, training = card["metrics"]["test"], card["training"]
    low, high = scores["interval"]
    return [
        _title(run),
        f"{100 * scores['accuracy']:.1f} ± {50 * (high - low):.1f}",
        _published(run, card),
        str(len(training["history"]) or ""),
        str(training["seed"]),
        f"{training['seconds']:,.0f}",
        training["hardware"],
    ]


def _published(run: Run, card: Card) -> str:
    ours = (run.arch, bool(run.thesaurus), run.encoding)
    for figure in results.published(run.data):
        if (figure.arch, figure.thesaurus, figure.encoding) == ours:
            caveat = figure.caveat(card)
            return f"{100 * figure.accuracy:.1f}" + (f" ({caveat})" if caveat else "")
    return ""
