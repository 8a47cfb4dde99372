"""charcnn reproduce"""

import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from charcnn import paths
from charcnn.commands import common
from charcnn.errors import UserError, choose
from charcnn.experiments import BUNDLED, STAGES, bundle, markdown, record


def add_to(commands: common.Commands) -> None:
    parser = common.command(commands, "reproduce", reproduce)
    stages = f"{', '.join(STAGES)} (default: all of those), or bundled"
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=stages)
    parser.add_argument(
        "--only", action="append", metavar="PATTERN", help="run names, as in 'sst2-*'"
    )
    parser.add_argument(
        "--out", type=Path, help="where results/ and models/ go (default: CHARCNN_HOME)"
    )
    parser.add_argument("--table", action="store_true", help="only print the results, as Markdown")


def reproduce(args: argparse.Namespace) -> None:
    """Run the papers' grids, or rebuild the bundled models. Run it again to carry on."""
    if args.table:
        print(markdown(), end="")
        return
    stages = {name: choose("stage", name, STAGES | {"bundled": BUNDLED}) for name in args.stages}
    chosen = [
        (stage, run)
        for stage, runs in (stages or STAGES).items()
        for run in runs
        if any(fnmatchcase(str(run.name), pattern) for pattern in args.only or ["*"])
    ]
    if not chosen:
        raise UserError("No run has such a name; names look like sst2-cnn-b.")
    out, failed = args.out or paths.home(), 0
    for stage, run in chosen:
        try:
            if stage == "bundled":
                card = bundle(run, out / "models" if args.out else out / "rebuilt")
            else:
                card = record(run, out / "results")
        except UserError as error:  # one missing data set should not hold up the rest
            failed += 1
            print(f"{run.name} was not run: {error}", file=sys.stderr)
            continue
        accuracy, seconds = card["metrics"]["test"]["accuracy"], card["training"]["seconds"]
        print(f"{run.name}: {accuracy:.1%} after {seconds:,.0f} s", flush=True)
    if failed:
        raise UserError(f"{failed} of {len(chosen)} runs could not be carried out; see above.")
