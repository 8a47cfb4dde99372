"""Measure what the lessons show without a data set, and record it in assets/lessons/.

    python -m benchmarks.lessons [typos] [tags] [long]

`typos` and `tags` need AG News. Run `typos` again whenever one of its models is retrained.
"""

import json
import random
import sys
from collections import Counter
from typing import Any

import charcnn
from charcnn.analysis import demos, robustness
from charcnn.data.load import load_dataset, load_split
from charcnn.text.typos import KINDS
from charcnn.training import runner
from charcnn.training.run import Run

TYPO_ROWS = 1000
LENGTHS, SEEDS, EPOCHS = (25, 100, 400), (0, 1, 2), 4
# Each squeezes a text into 32 numbers, so that a run takes seconds.
NETWORKS: dict[str, tuple[str, dict[str, Any]]] = {
    "CNN-B, max-pooled": ("cnn-b", {"filters": 8}),
    "GRU, max-pooled": ("gru", {"hidden": 32, "readout": "max"}),
    "GRU, last state": ("gru", {"hidden": 32, "readout": "last"}),
}


def typos() -> dict[str, Any]:
    test = load_split("ag-news")
    rows = test.take(random.Random(0).sample(range(len(test)), TYPO_ROWS))
    models = [charcnn.load(name) for name in demos.TYPO_MODELS]
    return {
        "rows": TYPO_ROWS,
        "weights": {model.name: demos.fingerprint(model) for model in models},
        "accuracy": {
            model.name: [
                robustness.accuracy(model, rows, share, list(KINDS)) for share in robustness.SHARES
            ]
            for model in models
        },
    }


def tags() -> dict[str, Any]:
    train = load_dataset("ag-news").train
    rows = list(zip(train.texts, train.labels, strict=True))
    counts = {tag: Counter(label for text, label in rows if tag in text) for tag in demos.TAGS}
    return {"rows": len(rows), "counts": counts}


def long() -> dict[str, Any]:
    accuracy = {
        name: [[_learnt(arch, options, length, seed) for seed in SEEDS] for length in LENGTHS]
        for name, (arch, options) in NETWORKS.items()
    }
    return {"lengths": LENGTHS, "epochs": EPOCHS, "accuracy": accuracy}


def _learnt(arch: str, options: dict[str, Any], length: int, seed: int) -> float:
    options = options | {"embedding": 16}
    run = Run(f"keyword-{length}", arch=arch, options=options, epochs=EPOCHS, seed=seed)
    return round(runner.dev_score(run), 3)


MEASURES = {"typos": typos, "tags": tags, "long": long}

if __name__ == "__main__":
    for name in sys.argv[1:] or MEASURES:
        measured = json.dumps(MEASURES[name](), indent=1)
        (demos.FOLDER / f"{name}.json").write_text(measured + "\n", encoding="utf-8")
        print(name, measured)
