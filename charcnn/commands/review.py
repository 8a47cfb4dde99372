"""charcnn review and report: checking a table's labels, and handing a model's results on."""

import argparse
from dataclasses import asdict

import charcnn
from charcnn.commands import common
from charcnn.training.run import READING

SHOWN = 30


def add_to(commands: common.Commands) -> None:
    parser = common.command(commands, "review", review)
    parser.add_argument("data", metavar="DATA", help="a labelled file, or a data set's name")
    common.add_run_options(parser, *READING)
    common.add_json(parser)

    parser = common.command(commands, "report", report)
    common.add_model(parser)
    parser.add_argument("--html", metavar="FILE", required=True, help="the page to write")
    parser.add_argument("--examples", action="store_true", help="quote a few rows of each class")
    parser.add_argument("--overwrite", action="store_true", help="let --html replace a file")


def review(args: argparse.Namespace) -> None:
    """List the labels that are most likely to be wrong, each with a suggestion."""
    from charcnn.data.layout import Reading
    from charcnn.labelling.review import review_source

    result = review_source(args.data, Reading(**common.reading(args)))
    common.print_notes(result.summary, result.verdict())
    if args.json:
        common.print_json([asdict(suspect) for suspect in result.suspects])
    elif result.suspects:
        rows = [
            [s.row, s.label, s.suggested, f"{s.probability:.0%}", s.text[:70]]
            for s in result.suspects[:SHOWN]
        ]
        common.print_table(["Row", "Label", "Suggested", "Probability", "Text"], rows)
        if len(result.suspects) > SHOWN:
            common.print_notes(f"These are the first {SHOWN}; --json lists them all.")


def report(args: argparse.Namespace) -> None:
    """Write one offline page on a model: its data, its scores and what it responds to."""
    common.check_free(args.html, args.overwrite)
    from charcnn.analysis.model_report import report_on
    from charcnn.data.export import opened
    from charcnn.figures.report import document

    model = charcnn.load(args.model)
    with opened(args.html) as file:
        file.write(document(report_on(model, args.examples)))
    common.print_notes(f"Wrote {args.html}.")
