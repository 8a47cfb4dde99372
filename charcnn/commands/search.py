"""charcnn search: Wood-Doughty et al.'s grid on dev, then dropout, then one look at the test."""

import argparse
import hashlib
import itertools
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from charcnn import paths, registry
from charcnn.analysis import report
from charcnn.commands import common
from charcnn.commands.train import add_run, run_from
from charcnn.errors import UserError
from charcnn.models.presets import DROPOUTS, full_options, preset
from charcnn.training.run import Run


def add_to(commands: common.Commands) -> None:
    add_run(common.command(commands, "search", search))


def search(args: argparse.Namespace) -> None:
    """Try Wood-Doughty et al.'s options on the dev split, then store and test the best."""
    from charcnn.training.runner import carry_out

    card = carry_out(best_run(run_from(args))).card
    common.print_lines(*report.on_training(card), f"The same: {card['training']['command']}")


def best_run(run: Run) -> Run:
    """The run with the options that do best on dev. Those that it already sets are left alone."""
    if run.name is not None:
        registry.free_folder(run.name, run.overwrite)  # refuse now, not after the search
    dropouts = {"dropout": DROPOUTS} if "dropout" in full_options(run.arch, run.options) else {}
    grids = [_points(grid, run.options) for grid in (preset(run.arch).grid, dropouts)]
    if not any(grids):
        raise UserError(f"There is nothing to search for this {run.arch}; use charcnn train.")
    folder, total, number = _folder(run), sum(map(len, grids)), itertools.count(1)
    for points in filter(None, grids):
        trials, scores = [replace(run, options=run.options | point) for point in points], []
        for trial in trials:
            scores.append(_dev_score(trial, folder))
            options = " ".join(f"{name}={value}" for name, value in trial.options.items())
            print(f"{next(number)}/{total}  dev {scores[-1]:.1%}  {options}", file=sys.stderr)
        run = trials[scores.index(max(scores))]
    return run


def _points(grid: dict[str, list[Any]], fixed: dict[str, Any]) -> list[dict[str, Any]]:
    free = {name: values for name, values in grid.items() if name not in fixed}
    points = itertools.product(*free.values()) if free else []
    return [dict(zip(free, values, strict=True)) for values in points]


def _dev_score(run: Run, folder: Path) -> float:
    """Each score is kept on disk, so the same search carries on where it was interrupted."""
    from charcnn.training import runner

    file = folder / f"{_digest(full_options(run.arch, run.options))}.json"
    if not file.is_file():
        paths.write_atomically(file, json.dumps(runner.dev_score(run)).encode())
    return json.loads(file.read_text(encoding="utf-8"))


def _folder(run: Run) -> Path:
    """One for each search. Other rows or settings get another, so no stale score is used."""
    from charcnn.training import hardware, loop

    trainer = loop.trainer_for(run, {}, hardware.find(run.device, run.precision))
    identity = [trainer.fingerprint(), replace(run, name=None).command()]
    folder = paths.home() / "searches" / _digest(identity)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
