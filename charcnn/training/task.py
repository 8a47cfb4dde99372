"""From a run's description to its data, its encoder and the examples to learn from."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from charcnn.data.dataset import Dataset, Split
from charcnn.data.load import load_dataset
from charcnn.text import thesaurus
from charcnn.text.encoders import Encoder
from charcnn.training import encoding
from charcnn.training.batches import Examples
from charcnn.training.loop import Task
from charcnn.training.recipes import Recipe, recipe_for
from charcnn.training.run import Run

if TYPE_CHECKING:
    import pandas as pd

Frames = dict[str, "pd.DataFrame"]  # "data" and "test", where they are not files


def set_up(run: Run, frames: Frames) -> tuple[Dataset, Task, Recipe]:
    encoding.check(run)
    synonyms = None if run.thesaurus is None else thesaurus.load(run.thesaurus)
    data = _load(run, frames, fields_last_first=False)
    recipe = recipe_for(run.arch, run.recipe, run.epochs, len(data.train), run.crop)
    encoder = encoding.start(run, data, recipe.lower)
    if encoder.backward and len(data.about["columns"]["text"]) > 1:
        # The end of a long text is kept, so the title goes there.
        data = _load(run, frames, fields_last_first=True)
    train, dev = (_examples(split, data.labels, encoder) for split in (data.train, data.dev))
    encoder = encoding.finish(encoder, run, train.texts)
    reword = None
    if synonyms is not None:
        reword = partial(_reworded, synonyms, encoder, data.train.texts, train.texts)
    return data, Task(encoder, len(data.labels), train, dev, reword), recipe


def _reworded(
    synonyms: thesaurus.Thesaurus,
    encoder: Encoder,
    typed: list[str],
    prepared: list[str],
    rng: np.random.Generator,
) -> list[str]:
    """The training texts with some synonyms swapped in. Those left alone are prepared already."""
    rows = zip(typed, prepared, (synonyms.reword(text, rng) for text in typed), strict=True)
    return [ready if new == old else encoder.prepare(new) for old, ready, new in rows]


def _load(run: Run, frames: Frames, fields_last_first: bool) -> Dataset:
    # The splits do not follow the run's seed, so that any two runs share their test rows.
    return load_dataset(
        frames.get("data", run.data),
        frames.get("test", run.test),
        **run.reading(),
        keep_overlap=run.keep_overlap,
        fields_last_first=fields_last_first,
    )


def _examples(split: Split, labels: list[str], encoder: Encoder) -> Examples:
    index = {label: i for i, label in enumerate(labels)}
    classes = np.array([index[label] for label in split.labels], dtype=np.int64)
    return Examples([encoder.prepare(text) for text in split.texts], classes)
