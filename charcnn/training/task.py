"""From a run's description to its data, its encoder and the examples to learn from."""

from typing import TYPE_CHECKING

import numpy as np

from charcnn.data.dataset import Dataset, Split
from charcnn.data.load import load_dataset
from charcnn.models.presets import preset
from charcnn.text.choice import make_encoder
from charcnn.text.encoders import Encoder
from charcnn.training.batches import Examples
from charcnn.training.loop import Task
from charcnn.training.recipes import Recipe, recipe_for
from charcnn.training.run import Run

if TYPE_CHECKING:
    import pandas as pd

Frames = dict[str, "pd.DataFrame"]  # "data" and "test", where they are not files


def set_up(run: Run, frames: Frames) -> tuple[Dataset, Task, Recipe]:
    data = _load(run, frames, fields_last_first=False)
    recipe = recipe_for(run.arch, run.recipe, run.epochs, len(data.train))
    encoding = run.encoding or preset(run.arch).encodings[0]
    encoder = make_encoder(encoding, data.train.texts, run.length or 1014, recipe.lower)
    if encoder.backward and len(data.about["columns"]["text"]) > 1:
        data = _load(
            run, frames, fields_last_first=True
        )  # the end is kept, so the title goes there
    train, dev = (_examples(split, data.labels, encoder) for split in (data.train, data.dev))
    return data, Task(encoder, len(data.labels), train, dev), recipe


def _load(run: Run, frames: Frames, fields_last_first: bool) -> Dataset:
    # The splits do not follow the run's seed, so that any two runs share their test rows.
    return load_dataset(
        frames.get("data", run.data),
        frames.get("test", run.test),
        text=run.text,
        label=run.label,
        sheet=run.sheet,
        keep_overlap=run.keep_overlap,
        fields_last_first=fields_last_first,
    )


def _examples(split: Split, labels: list[str], encoder: Encoder) -> Examples:
    index = {label: i for i, label in enumerate(labels)}
    classes = np.array([index[label] for label in split.labels], dtype=np.int64)
    return Examples([encoder.prepare(text) for text in split.texts], classes)
