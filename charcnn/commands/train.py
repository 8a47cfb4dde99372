"""charcnn train"""

import argparse
import json
from dataclasses import fields
from typing import Any

from charcnn.analysis import report
from charcnn.commands import common
from charcnn.models.presets import PRESETS
from charcnn.training.run import Run


def add_to(commands: common.Commands) -> None:
    add_run(common.command(commands, "train", train))


def add_run(parser: argparse.ArgumentParser) -> None:
    """The arguments that describe a run."""
    parser.add_argument("data", metavar="DATA", help="a file, or a name from `charcnn download`")
    common.add_run_options(parser)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="OPTION=VALUE",
        help="one of the architecture's own options, such as dropout=0.2",
    )
    parser.epilog = f"Architectures: {', '.join(PRESETS)}."


def run_from(args: argparse.Namespace) -> Run:
    given = {option.name: getattr(args, option.name) for option in fields(Run) if option.metadata}
    return Run(args.data, options=dict(args.set), **given)


def train(args: argparse.Namespace) -> None:
    """Train a model and store it."""
    from charcnn.training.runner import carry_out

    model = carry_out(run_from(args))
    for line in report.on_training(model.card):
        print(common.printable(line))


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.replace("-", "_"), json.loads(value.lower())
    except ValueError:
        return name.replace("-", "_"), value
