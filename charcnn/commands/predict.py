"""charcnn models, predict and explain: using a model."""

import argparse
import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Any

import charcnn
from charcnn import registry
from charcnn.card import Card
from charcnn.commands import common
from charcnn.errors import UserError
from charcnn.training.run import READING

if TYPE_CHECKING:
    from charcnn.classifier import Classifier
    from charcnn.saliency import Explanation


def add_to(commands: common.Commands) -> None:
    common.add_json(common.command(commands, "models", models))
    _add_predict(common.command(commands, "predict", predict))
    _add_explain(common.command(commands, "explain", explain))


def models(args: argparse.Namespace) -> None:
    """List the bundled models and your own."""
    cards, problems = registry.read_cards()
    common.print_notes(*map(str, problems))
    if args.json:
        common.print_json(cards)
        return
    header = ["Model", "Architecture", "Data", "Classes", "Test accuracy", "From"]
    common.print_table(header, map(_model_row, cards))


def _model_row(card: Card) -> list[object]:
    accuracy = f"{card['metrics']['test']['accuracy']:.1%}"
    origin = "bundled" if card["bundled"] else "you"
    return [card["name"], card["arch"], card["data"]["name"], len(card["labels"]), accuracy, origin]


def _add_predict(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(takes_rest=True)  # texts that follow an option
    common.add_model(parser)
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--file", help="a table to label; every row and column is kept")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--out", "-o", help="write it here: .csv, .tsv, .xlsx, .jsonl or .parquet")
    common.add_json(output)
    common.add_run_options(parser, *(name for name in READING if name != "label"))
    parser.add_argument("--overwrite", action="store_true", help="let --out replace a file")
    parser.add_argument(
        "--raw", action="store_true", help="put no apostrophe before cells that look like formulas"
    )


def predict(args: argparse.Namespace) -> None:
    """Label texts, or the rows of a table."""
    if unknown := [word for word in args.rest if word.startswith("-")]:
        raise UserError(
            f"There is no option {unknown[0]}; put -- before a text that starts with -."
        )
    texts = args.texts + args.rest
    if bool(texts) == bool(args.file) or (args.out and not args.file):
        raise UserError("Give either some texts in quotes, or a table with --file (and --out).")
    common.check_free(args.out, args.overwrite)
    model = charcnn.load(args.model)
    if args.file:
        _predict_file(model, args)
    else:
        _predict_texts(model, texts, args.json)


def _predict_texts(model: "Classifier", texts: list[str], as_json: bool) -> None:
    from charcnn import classifier

    labels, probabilities = model.classify(texts)
    common.print_notes(classifier.about_unseen(model.name, texts, labels))
    if cut := model.count_cut(texts):
        common.print_notes(classifier.about_cut(model, cut))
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
    from charcnn.data.export import write_labelled
    from charcnn.data.layout import Reading
    from charcnn.data.tables import Table

    table = Table(args.file, Reading(**common.reading(args)))
    rest = table.chunks()
    first = next(rest)
    labeller, chunks, changes = Labeller(model, table, first), chain([first], rest), []
    answers: Iterable[Any] = labeller.answers(chunks)
    if args.json:
        answers = (a for chunk in chunks for a in _answers(model, *labeller.classify(chunk)))
    with tqdm(answers, unit=" rows", delay=1) as answers:
        if args.json:
            _stream_json(answers)
        else:
            changes = write_labelled(table, answers, args.out or sys.stdout, args.raw)
    common.print_notes(labeller.summary(), *labeller.warnings(), *changes)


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


def _add_explain(parser: argparse.ArgumentParser) -> None:
    common.add_model(parser)
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument(
        "--method",
        default="integrated-gradients",
        help="integrated-gradients (the default), input-x-gradient or occlusion",
    )
    parser.add_argument("--target", metavar="LABEL", help="the class (default: the prediction)")
    parser.add_argument("--against", metavar="LABEL", help="set it against this class alone")
    output = parser.add_mutually_exclusive_group()
    common.add_json(output)
    output.add_argument("--html", metavar="FILE", help="write one self-contained page")
    parser.add_argument("--overwrite", action="store_true", help="let --html replace a file")


def explain(args: argparse.Namespace) -> None:
    """Score each character of a text for or against a class."""
    common.check_free(args.html, args.overwrite)
    why = charcnn.load(args.model).explain(args.text, args.method, args.target, args.against)
    common.print_notes(why.note)
    if args.json:
        common.print_json(asdict(why))
    elif args.html:
        from charcnn.data.export import opened
        from charcnn.figures.prediction import document

        with opened(args.html) as file:
            file.write(document(why).encode(errors="replace"))
    elif why.label:
        _print_words(why, why.label)


def _print_words(why: "Explanation", label: str) -> None:
    against = f" and not {why.against}" if why.against else ""
    common.print_lines(f"Why {label} ({why.probabilities[label]:.1%}){against}?")
    if why.error is not None:
        print(f"Completeness error {why.error:.1%} after {why.steps} steps.")
    spans = [
        m.span()
        for m in re.finditer(r"\S+", why.text)
        if "seen" in why.visibility[slice(*m.span())]
    ]
    words = [(why.text[start:end][:40], sum(why.scores[start:end])) for start, end in spans]
    top = max(abs(score) for _, score in words) or 1
    bars = [[w, f"{s:+.2f}", ("+" if s > 0 else "-") * round(20 * abs(s) / top)] for w, s in words]
    common.print_table(["Word", "Log-odds", ""], bars)
