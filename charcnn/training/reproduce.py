"""Carry out the runs of grids.py. A run whose result is there already is skipped."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from charcnn import paths, registry, store
from charcnn.analysis import first_layer
from charcnn.card import Card
from charcnn.training.run import Run
from charcnn.training.runner import carry_out_all


def record(run: Run, into: Path) -> Card:
    """Keep a run's card as `into/NAME.json`. Of the weights, only Large's first layer is kept."""
    file = into / f"{run.name}.json"
    if not file.is_file():
        folder, card = _trained(run)
        into.mkdir(parents=True, exist_ok=True)
        if run.arch == "large":
            model = store.load(folder)
            if layer := first_layer.of(model.network, model.encoder):
                np.save(file.with_suffix(".npy"), layer.weights.astype(np.float16))
        del card["character_counts"]
        card |= {"name": run.name, "bytes": registry.stored_bytes(folder)}
        paths.write_atomically(file, json.dumps(card, separators=(",", ":")).encode() + b"\n")
        shutil.rmtree(folder)
    return json.loads(file.read_text(encoding="utf-8"))


def bundle(run: Run, into: Path) -> Card:
    """Keep a run's whole model as the folder `into/NAME`."""
    target = into / str(run.name)
    if not target.is_dir():
        folder, card = _trained(run)
        draft = shutil.copytree(folder, into / f".{run.name}", dirs_exist_ok=True)
        Path(draft, registry.CARD).write_text(json.dumps(card, indent=1) + "\n", encoding="utf-8")
        Path(draft).rename(target)
        shutil.rmtree(folder)
    return registry.read_card(target)


def _trained(run: Run) -> tuple[Path, dict[str, Any]]:
    # It trains under a name of its own, so that it cannot be taken for one of the user's models.
    card: dict[str, Any] = dict(*carry_out_all([replace(run, name=f"reproducing-{run.name}")]))
    folder = registry.trained() / card.pop("name")
    del card["bundled"]
    card["training"]["command"] = replace(run, name=None).command()
    return folder, card
