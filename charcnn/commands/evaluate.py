"""charcnn evaluate, compare, audit and download: labelled rows, and models' scores on them."""

import argparse
from typing import TYPE_CHECKING

import charcnn
from charcnn.analysis import report
from charcnn.commands import common
from charcnn.data import catalogue
from charcnn.training.run import READING

if TYPE_CHECKING:
    from charcnn.analysis.labelling import Scorable
    from charcnn.classifier import Classifier


def add_to(commands: common.Commands) -> None:
    for name, handler in (("evaluate", evaluate), ("compare", compare)):
        parser = common.command(commands, name, handler)
        common.add_model(parser)
        if handler is compare:
            parser.add_argument("other", metavar="OTHER", help="the model to set it against")
        parser.add_argument(
            "data",
            nargs="?",
            metavar="DATA",
            help="a labelled file, or a data set's name (default: the model's own test rows)",
        )
        common.add_run_options(parser, *READING)
        common.add_json(parser)
    parser = common.command(commands, "audit", audit)
    parser.add_argument("data", metavar="DATA", help="a file, or a data set's name")
    parser.add_argument("--test", help="a test file, to look for overlap with")
    common.add_run_options(parser, *READING)
    common.add_json(parser)
    common.command(commands, "download", download).add_argument("names", nargs="*", metavar="NAME")


def evaluate(args: argparse.Namespace) -> None:
    """Score a model on labelled rows."""
    from charcnn.analysis import metrics

    model = charcnn.load(args.model)
    chosen = _scorable([model], args)
    (rows,) = chosen.splits
    scores = metrics.evaluate(model, rows.texts, rows.labels, True, rows.answers)
    if args.json:
        common.print_json({**scores, "trained_on": chosen.trained_on})
        return
    common.print_lines(*report.on_scores(scores), *chosen.notes, "")
    table = []
    for (label, own), counts in zip(scores["per_class"].items(), scores["confusion"], strict=True):
        count, other = max(
            (n, name) for n, name in zip(counts, model.labels, strict=True) if name != label
        )
        shares = [f"{own[key]:.1%}" for key in ("precision", "recall", "f1")]
        table.append([label, own["rows"], *shares, f"{other} ({count})" if count else ""])
    common.print_table(
        ["Class", "Rows", "Precision", "Recall", "F1", "Most often taken for"], table
    )


def compare(args: argparse.Namespace) -> None:
    """Test whether two models really differ on the same rows."""
    from charcnn.analysis import metrics

    models = [charcnn.load(args.model), charcnn.load(args.other)]
    chosen = _scorable(models, args)
    right = [
        metrics.correct(m, s.texts, s.labels, True, s.answers)
        for m, s in zip(models, chosen.splits, strict=True)
    ]
    result = {"models": [model.name for model in models]} | metrics.compare(*right)
    if args.json:
        common.print_json(result | {"trained_on": chosen.trained_on})
    else:
        common.print_lines(*report.on_comparison(result), *chosen.notes)


def _scorable(models: "list[Classifier]", args: argparse.Namespace) -> "Scorable":
    from charcnn.analysis.labelling import scorable
    from charcnn.data.layout import Reading

    chosen = scorable(models, args.data, Reading(**common.reading(args)))
    common.print_notes(chosen.summary, *(chosen.notes if args.json else ()))
    return chosen


def audit(args: argparse.Namespace) -> None:
    """Look for duplicates, leaks, imbalance and unseen characters in a data set."""
    from charcnn.data.audit import audit, findings

    figures = audit(args.data, args.test, **common.reading(args))
    if args.json:
        common.print_json(figures)
    else:
        common.print_lines(*findings(figures))


def download(args: argparse.Namespace) -> None:
    """Fetch data sets ahead of a lesson. With no name, list them."""
    for name in args.names:
        catalogue.download(name)
        print(f"{name} is ready to use without a network.")
    if not args.names:
        common.print_table(["Data set", "State", "What it is"], map(_set_row, catalogue.names()))


def _set_row(name: str) -> list[str]:
    entry = catalogue.find(name)
    missing = "to download" if entry and entry.hub else "to supply"
    return [
        name,
        "ready" if catalogue.is_available(name) else missing,
        entry.description if entry else "",
    ]
