"""charcnn train and distil"""

import argparse
import json
import sys
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from charcnn import paths
from charcnn.analysis import report
from charcnn.commands import common
from charcnn.errors import UserError
from charcnn.models.presets import PRESETS
from charcnn.training.run import Run

if TYPE_CHECKING:
    from charcnn.training.jobs import Job


def add_to(commands: common.Commands) -> None:
    parser = common.command(commands, "train", train)
    add_run(parser, data_optional=True)
    parser.add_argument(
        "--resume",
        nargs="?",
        const="",
        metavar="NAME",
        help="carry on with an unfinished run (default: the latest)",
    )
    parser = common.command(commands, "distil", distil)
    parser.add_argument("--tweets", type=Path, help="more texts, one a line, with their emoji")
    parser.add_argument(
        "--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="WordNet 3.0's data files"
    )
    parser.add_argument("--out", type=Path, help="its folder (default: in CHARCNN_HOME)")


def add_run(parser: argparse.ArgumentParser, data_optional: bool = False) -> None:
    """The arguments that describe a run."""
    parser.add_argument(
        "data",
        nargs="?" if data_optional else None,
        metavar="DATA",
        help="a file, or a name from `charcnn download`",
    )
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
    run = run_from(args)
    if args.data is None and args.resume is None:
        raise UserError("Give the DATA to train on, or --resume to carry on with a run.")
    from charcnn.training import distributed, runner

    with distributed.joined():
        if distributed.rank() > 0:
            runner.follow()
            return
        if args.resume is None:
            wanted, model = run.name, runner.carry_out(run)
        else:
            job = _unfinished(run, args.resume)
            wanted, model = job.name, runner.resume(job)
    if wanted and wanted.casefold() != model.name.casefold():
        print(f"The name {wanted} was taken meanwhile, so this model has another.", file=sys.stderr)
    common.print_lines(*report.on_training(model.card))


def distil(args: argparse.Namespace) -> None:
    """Rebuild the pretrained network from its teachers. Needs the extra "distil"."""
    from charcnn.training.distil import bundle, corpus, student, teachers

    out = args.out or paths.home() / "rebuilt" / "pretrained"
    sources = corpus.corpus(args.wordnet, args.tweets, teachers.TEACHERS[0].words())
    bundle.distil(sources, out, student.Recipe(), common.print_notes)
    print(out)


def _unfinished(run: Run, name: str) -> "Job":
    """The job that --resume means. The first command may be repeated with it, but not changed."""
    from charcnn.training import jobs

    if run.data is None and run == Run(run.data, name=run.name):
        return jobs.unfinished(name or run.name)
    like = jobs.unfinished_like(run) if run.data else []
    if like := [job for job in like if name in ("", job.name)]:
        return like[-1]
    raise UserError("No unfinished run has these options; give --resume [NAME] on its own.")


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.replace("-", "_"), json.loads(value.lower())
    except ValueError:
        return name.replace("-", "_"), value
