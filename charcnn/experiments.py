"""The runs behind the bundled models and the papers' tables, and those tables as Markdown."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from charcnn import registry, results
from charcnn.card import Card
from charcnn.models.presets import preset
from charcnn.training.run import Run

OURS = "ngram-convnet"
BASELINES = ("char-ngrams", "bag-of-words", "bag-of-centroids")
SECOND_PAPER = ("cnn-a", "cnn-b", "bytenet", "gru", "lstm")
EVERY = (OURS, *BASELINES, *SECOND_PAPER, "small")
MAIN_SETS = ("sst2", "semeval2017", "ag-news", "lid-tatoeba")
OTHER_SETS = ("dbpedia", "amazon", "yahoo-titles", "chinese-headlines", "yelp", "lid-ntrex")
FIRST_PAPER_SETS = ("ag-news", "dbpedia", "amazon", "amazon-polarity", "yahoo-titles")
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
    if arch in SECOND_PAPER and data in LARGER_SETS and "recipe" not in settings:
        settings = {"epochs": 6 if arch.startswith("cnn") else 3} | settings
    if arch in SECOND_PAPER and data.startswith("lid") and "encoding" not in settings:
        settings = {"options": {"embedding": 512}} | settings  # as in the paper's section 3.4
    name = "-".join(filter(None, [data, arch, variant]))
    return Run(data, name=name, arch=arch, **settings | TUNED.get(name, {}))


def _smaller(buckets: int, vectors: int, **more: int) -> dict[str, Any]:
    """A smaller ngram-convnet than the default, so that all bundled models fit in 45 MB."""
    return {"arch": OURS, "options": {"buckets": buckets, "vectors": vectors} | more}


BUNDLED = [
    replace(run, int8=True)
    for run in [
        _run("ag-news", "small", epochs=22),
        *(_run("ag-news", arch) for arch in ("cnn-b", "gru", "bag-of-words", "char-ngrams")),
        Run("ag-news", name=f"ag-news-{OURS}", **_smaller(500_000, 40_000)),
        Run("sentiment", name="sentiment", **_smaller(500_000, 60_000)),
        Run("languages", name="languages", **_smaller(130_000, 16_000, longest=4)),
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


ALL_SETS = MAIN_SETS + OTHER_SETS
STAGES = {
    OURS: _unbundled(
        _grid(ALL_SETS, (OURS,), "default"),
        _grid(ALL_SETS, (OURS,), "no-convolution", options={"convolution": False}),
    ),
    "architectures": _unbundled(
        _grid(MAIN_SETS, EVERY[1:]),
        _grid(("lid-tatoeba",), ("char-ngrams", *SECOND_PAPER), "bytes", encoding="bytes"),
    ),
    "thesaurus": _unbundled(
        _grid(("sst2", *FIRST_PAPER_SETS), ("small",), "thesaurus", thesaurus="auto")
    ),
    "other-sets": _unbundled(_grid((*OTHER_SETS, "amazon-polarity"), EVERY[1:])),
    "paper-recipes": _unbundled(
        _grid(MAIN_SETS, ("char-ngrams", *SECOND_PAPER, "small"), "paper", recipe="paper")
    ),
    "large": _unbundled(
        _grid(FIRST_PAPER_SETS, ("large",)),
        _grid(FIRST_PAPER_SETS, ("large",), "thesaurus", thesaurus="auto"),
    ),
}


def markdown() -> str:
    known = results.recorded() | {c["name"]: c for c in registry.read_cards()[0] if c["bundled"]}
    runs = sorted([*BUNDLED, *(run for runs in STAGES.values() for run in runs)], key=_data)
    return "\n".join([INTRODUCTION, *(_table(d, list(r), known) for d, r in groupby(runs, _data))])


def _data(run: Run) -> str:
    return run.data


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
