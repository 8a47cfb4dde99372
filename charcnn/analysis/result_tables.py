"""Every run of the papers' grids as Markdown: ours beside the published figure, or "not run"."""

from itertools import groupby

from charcnn import cards, results
from charcnn.models.presets import preset
from charcnn.training.grids import BUNDLED, STAGES
from charcnn.training.run import Run

INTRODUCTION = """# The papers' tables

Made by `charcnn reproduce --table`. Accuracy is on the test split, in percent, with half the width
of its 95% interval. [Results](results.md) says how to read these figures.
"""
HEADER = ("Model", "Ours", "Published", "Epochs", "Seed", "Seconds", "Hardware")


def markdown() -> str:
    known = results.recorded() | {c["name"]: c for c in cards.read_all()[0] if c["bundled"]}
    runs = sorted([*BUNDLED, *(run for runs in STAGES.values() for run in runs)], key=_data)
    return "\n".join([INTRODUCTION, *(_table(d, list(r), known) for d, r in groupby(runs, _data))])


def _data(run: Run) -> str:
    return run.data


def _table(data: str, runs: list[Run], known: dict[str, cards.Card]) -> str:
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


def _row(run: Run, card: cards.Card) -> list[str]:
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


def _published(run: Run, card: cards.Card) -> str:
    ours = (run.arch, bool(run.thesaurus), run.encoding)
    for figure in results.published(run.data):
        if (figure.arch, figure.thesaurus, figure.encoding) == ours:
            caveat = figure.caveat(card)
            return f"{100 * figure.accuracy:.1f}" + (f" ({caveat})" if caveat else "")
    return ""
