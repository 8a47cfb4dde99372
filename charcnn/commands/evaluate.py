"""charcnn evaluate, charcnn compare"""

import argparse
from typing import TYPE_CHECKING

import charcnn
from charcnn.analysis import report
from charcnn.commands import common
from charcnn.errors import UserError

if TYPE_CHECKING:
    from charcnn.classifier import Classifier
    from charcnn.data.dataset import Split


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
        common.add_run_options(parser, "text", "label", "sheet")
        common.add_json(parser)


def evaluate(args: argparse.Namespace) -> None:
    """Score a model on labelled rows."""
    from charcnn.analysis import metrics

    model = charcnn.load(args.model)
    rows = _rows(model, args)
    scores = metrics.evaluate(model, rows.texts, rows.labels, progress=True)
    if args.json:
        common.print_json(scores)
        return
    common.print_lines(*report.on_scores(scores), "")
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
    splits = [_rows(model, args) for model in models]
    if not splits[0].rows.equals(splits[1].rows):
        raise UserError("These models have different test rows; name a file to compare them on.")
    right = [
        metrics.correct(m, s.texts, s.labels, True) for m, s in zip(models, splits, strict=True)
    ]
    result = {"models": [model.name for model in models]} | metrics.compare(*right)
    if args.json:
        common.print_json(result)
    else:
        common.print_lines(*report.on_comparison(result))


def _rows(model: "Classifier", args: argparse.Namespace) -> "Split":
    from charcnn import held_out
    from charcnn.data.load import load_split

    if args.data is None:
        return held_out.rows_of(model)
    return load_split(
        args.data,
        labels=model.labels,
        text=args.text,
        label=args.label,
        sheet=args.sheet,
        fields_last_first=model.encoder.backward,
    )
