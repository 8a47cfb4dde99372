"""charcnn models"""

import argparse
import sys

from charcnn import registry
from charcnn.card import Card
from charcnn.commands.common import Commands, add_json, command, print_json, print_table


def add_to(commands: Commands) -> None:
    add_json(command(commands, "models", models))


def models(args: argparse.Namespace) -> None:
    """List the bundled models and your own."""
    found, problems = registry.read_cards()
    for problem in problems:
        print(problem, file=sys.stderr)
    if args.json:
        print_json(found)
        return
    header = ["Model", "Architecture", "Data", "Classes", "Test accuracy", "From"]
    print_table(header, map(_row, found))


def _row(card: Card) -> list[object]:
    accuracy = card["metrics"]["test"]["accuracy"]
    origin = "bundled" if card["bundled"] else "you"
    return [
        card["name"],
        card["arch"],
        card["data"]["name"],
        len(card["labels"]),
        f"{accuracy:.1%}",
        origin,
    ]
