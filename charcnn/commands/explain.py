"""charcnn explain"""

import argparse
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import charcnn
from charcnn.commands import common

if TYPE_CHECKING:
    from charcnn.saliency import Explanation


def add_to(commands: common.Commands) -> None:
    parser = common.command(commands, "explain", explain)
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


def explain(args: argparse.Namespace) -> None:
    """Score each character of a text for or against a class."""
    why = charcnn.load(args.model).explain(args.text, args.method, args.target, args.against)
    if why.note:
        print(why.note, file=sys.stderr)
    if args.json:
        common.print_json(asdict(why))
    elif args.html:
        from charcnn.figures.prediction import document

        Path(args.html).write_text(document(why), encoding="utf-8", errors="replace")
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
    bars = [[w, f"{s:+.2f}", "-+"[s > 0] * round(20 * abs(s) / top)] for w, s in words]
    common.print_table(["Word", "Log-odds", ""], bars)
