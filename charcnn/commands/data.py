"""charcnn audit, charcnn download"""

import argparse

from charcnn.commands import common
from charcnn.data import catalogue


def add_to(commands: common.Commands) -> None:
    parser = common.command(commands, "audit", audit)
    parser.add_argument("data", metavar="DATA", help="a file, or a data set's name")
    parser.add_argument("--test", help="a test file, to look for overlap with")
    common.add_run_options(parser, "text", "label", "sheet")
    common.add_json(parser)
    common.command(commands, "download", download).add_argument("names", nargs="*", metavar="NAME")


def audit(args: argparse.Namespace) -> None:
    """Look for duplicates, leaks, imbalance and unseen characters in a data set."""
    from charcnn.data.audit import audit, findings

    found = audit(args.data, args.test, text=args.text, label=args.label, sheet=args.sheet)
    if args.json:
        common.print_json(found)
    else:
        common.print_lines(*findings(found))


def download(args: argparse.Namespace) -> None:
    """Fetch data sets ahead of a lesson. With no name, list them."""
    for name in args.names:
        catalogue.download(name)
        print(f"{name} is ready to use without a network.")
    if not args.names:
        common.print_table(["Data set", "State", "What it is"], map(_row, catalogue.names()))


def _row(name: str) -> list[str]:
    entry = catalogue.find(name)
    missing = "to download" if entry and entry.hub else "to supply"
    return [
        name,
        "ready" if catalogue.is_available(name) else missing,
        entry.description if entry else "",
    ]
