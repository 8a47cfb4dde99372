"""The second paper's search: its grid on the dev split, then dropout, then one look at the test."""

import hashlib
import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from charcnn import paths, registry
from charcnn.errors import UserError
from charcnn.models.presets import DROPOUTS, full_options, preset
from charcnn.training import runner
from charcnn.training.run import Run
from charcnn.training.training import Training


@dataclass(frozen=True)
class Trial:
    options: dict[str, Any]
    dev_score: float


def search(run: Run, on_trial: Callable[[Trial, int], object]) -> Run:
    """The run with the options that do best on dev. Those that it already sets are left alone.

    Each score is kept on disk, so the same search carries on where it was interrupted.
    """
    if run.name is not None:
        registry.free_folder(run.name, run.overwrite)  # refuse now, not after the search
    defaults = full_options(run.arch, run.options)
    dropouts = {"dropout": DROPOUTS} if "dropout" in defaults else {}
    grids = [_points(grid, run.options) for grid in (preset(run.arch).grid, dropouts)]
    if not any(grids):
        raise UserError(f"There is nothing to search for this {run.arch}; use charcnn train.")
    folder, total = _folder(run), sum(map(len, grids))
    for points in filter(None, grids):
        trials = []
        for point in points:
            trials.append(_trial(replace(run, options=run.options | point), folder))
            on_trial(trials[-1], total)
        run = replace(run, options=max(trials, key=lambda trial: trial.dev_score).options)
    return run


def _points(grid: dict[str, list[Any]], fixed: dict[str, Any]) -> list[dict[str, Any]]:
    free = {name: values for name, values in grid.items() if name not in fixed}
    points = itertools.product(*free.values()) if free else []
    return [dict(zip(free, values, strict=True)) for values in points]


def _trial(run: Run, folder: Path) -> Trial:
    file = folder / f"{_digest(full_options(run.arch, run.options))}.json"
    if not file.is_file():
        paths.write_atomically(file, json.dumps(runner.dev_score(run)).encode())
    return Trial(run.options, json.loads(file.read_text(encoding="utf-8")))


def _folder(run: Run) -> Path:
    """One for each search. Other rows or settings get another, so no stale score is used."""
    identity = [Training(run).fingerprint(), replace(run, name=None).command()]
    folder = paths.home() / "searches" / _digest(identity)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
