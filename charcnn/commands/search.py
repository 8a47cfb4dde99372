"""charcnn search"""

import argparse
import itertools
import sys

from charcnn.analysis import report
from charcnn.commands import common
from charcnn.commands.train import add_run, run_from


def add_to(commands: common.Commands) -> None:
    add_run(common.command(commands, "search", search))


def search(args: argparse.Namespace) -> None:
    """Try the second paper's options on the dev split, then store and test the best."""
    from charcnn.training.runner import carry_out
    from charcnn.training.search import Trial, search

    numbers = itertools.count(1)

    def show(trial: Trial, total: int) -> None:
        options = " ".join(f"{name}={value}" for name, value in trial.options.items())
        print(f"{next(numbers)}/{total}  dev {trial.dev_score:.1%}  {options}", file=sys.stderr)

    card = carry_out(search(run_from(args), show)).card
    common.print_lines(*report.on_training(card), f"The same: {card['training']['command']}")
