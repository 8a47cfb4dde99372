"""charcnn predict"""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import charcnn
from charcnn.commands import common
from charcnn.errors import UserError

if TYPE_CHECKING:
    from charcnn.classifier import Classifier


def add_to(commands: common.Commands) -> None:
    parser = common.command(commands, "predict", predict)
    parser.set_defaults(takes_rest=True)  # texts that follow an option
    common.add_model(parser)
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--file", help="a table to label; every row and column is kept")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--out", "-o", help="write it here: .csv, .tsv, .xlsx, .jsonl or .parquet")
    common.add_json(output)
    common.add_run_options(parser, "text", "sheet")
    parser.add_argument("--overwrite", action="store_true", help="let --out replace a file")


def predict(args: argparse.Namespace) -> None:
    """Label texts, or the rows of a table."""
    if unknown := [word for word in args.rest if word.startswith("-")]:
        raise UserError(
            f"There is no option {unknown[0]}; put -- before a text that starts with -."
        )
    texts = args.texts + args.rest
    if bool(texts) == bool(args.file) or (args.out and not args.file):
        raise UserError("Give either some texts in quotes, or a table with --file (and --out).")
    if args.out and Path(args.out).expanduser().exists() and not args.overwrite:
        raise UserError(f"{args.out} exists; choose another name or add --overwrite.")
    model = charcnn.load(args.model)
    if args.file:
        _predict_file(model, args)
    else:
        _predict_texts(model, texts, args.json)


def _predict_texts(model: "Classifier", texts: list[str], as_json: bool) -> None:
    from charcnn import classifier

    labels, probabilities = model.classify(texts)
    if note := classifier.about_unseen(model.name, texts, labels):
        print(note, file=sys.stderr)
    if as_json:
        common.print_json(list(_answers(model, labels, probabilities)))
        return
    rows = [
        [label, f"{row.max():.1%}", text[:70]] if label else ["(none)", "", text[:70]]
        for label, row, text in zip(labels, probabilities, texts, strict=True)
    ]
    common.print_table(["Label", "Probability", "Text"], rows)


def _predict_file(model: "Classifier", args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from charcnn.analysis.labelling import Labeller
    from charcnn.data.export import write_table
    from charcnn.data.tables import read_chunks

    chunks = read_chunks(args.file, args.sheet, args.text or ())
    with tqdm(unit=" rows", delay=1) as bar:
        labeller = Labeller(model, args.text, bar.update)
        if args.json:
            _stream_json(a for chunk in chunks for a in _answers(model, *labeller.classify(chunk)))
        else:
            write_table(map(labeller.label, chunks), args.out or sys.stdout)
    if note := labeller.note():
        print(note, file=sys.stderr)


def _answers(
    model: "Classifier", labels: list[str | None], probabilities: Any
) -> Iterator[dict[str, Any]]:
    for label, row in zip(labels, probabilities.tolist(), strict=True):
        yield {"label": label, "probabilities": dict(zip(model.labels, row, strict=True))}


def _stream_json(items: Iterable[dict[str, Any]]) -> None:
    opening = "["
    for item in items:
        print(opening + json.dumps(item))
        opening = ","
    print("[]" if opening == "[" else "]")
