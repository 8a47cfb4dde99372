"""From a run's description to its data, its encoder and the examples to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from charcnn.card import MAX_LENGTH
from charcnn.data.dataset import Dataset, Split
from charcnn.data.load import load_dataset
from charcnn.errors import UserError, choose
from charcnn.models.presets import full_options, preset
from charcnn.text import centroids, choice, thesaurus
from charcnn.text.encoders import Encoder
from charcnn.text.ngrams import Ngrams
from charcnn.text.words import Words
from charcnn.training.batches import Examples
from charcnn.training.recipes import Recipe, recipe_for
from charcnn.training.run import Run

if TYPE_CHECKING:
    import pandas as pd

Frames = dict[str, "pd.DataFrame"]  # "data" and "test", where they are not files

USUAL_LENGTH = 1014
MAX_WEIGHTS = 2**25  # of an n-gram table, which has one for each id and class


@dataclass(frozen=True)
class Task:
    """What there is to learn. It holds no test row."""

    encoder: Encoder
    classes: int
    train: Examples
    dev: Examples
    typed: list[str]  # the training texts before the encoder prepared them
    synonyms: thesaurus.Thesaurus | None = None
    min_count: int | None = None  # for a vocabulary that is learnt from the training texts
    tuned: dict[str, Any] = field(default_factory=dict)  # settings that need no choosing again

    def reword(self, rng: np.random.Generator) -> list[str]:
        """Thesaurus augmentation: the prepared training texts, with some synonyms swapped in."""
        if self.synonyms is None:
            return self.train.texts
        reworded = (self.synonyms.reword(text, rng) for text in self.typed)
        rows = zip(self.typed, self.train.texts, reworded, strict=True)
        return [ready if new == old else self.encoder.prepare(new) for old, ready, new in rows]

    def take(self, rows: np.ndarray) -> "Task":
        """The task that only these training rows would have made."""
        train, encoder = self.train.take(rows), self.encoder
        if self.min_count:
            encoder = encoder.fit(train.texts, self.min_count)
        return replace(self, encoder=encoder, train=train, typed=[self.typed[i] for i in rows])


def set_up(run: Run, frames: Frames) -> tuple[Dataset, Task, Recipe]:
    _check(run)
    synonyms = None if run.thesaurus is None else thesaurus.load(run.thesaurus)
    data = load(run, frames)
    recipe = recipe_for(run.arch, run.recipe, run.epochs, len(data.train), run.crop)
    encoder = _choose_encoder(run, data, recipe.lower)
    if encoder.backward and len(data.about["columns"]["text"]) > 1:
        # The end of a long text is kept, so the title goes there.
        data = load(run, frames, fields_last_first=True)
    train, dev = (_examples(split, data.labels, encoder) for split in (data.train, data.dev))
    if encoder.vocabulary:
        _check_fixed_vocabulary(encoder, run, train.texts)
        encoder, min_count = encoder.requiring(train.texts), None
    else:
        min_count = run.min_count or _usual_min_count(encoder, run)
        encoder = _fit_encoder(encoder, run, train.texts, min_count)
    task = Task(encoder, len(data.labels), train, dev, data.train.texts, synonyms, min_count)
    return data, task, recipe


def load(run: Run, frames: Frames, fields_last_first: bool = False) -> Dataset:
    # The splits do not follow the run's seed, so that any two runs share their test rows.
    return load_dataset(
        frames.get("data", run.data),
        frames.get("test", run.test),
        **run.reading(),
        keep_overlap=run.keep_overlap,
        fields_last_first=fields_last_first,
        cross_validate=preset(run.arch).cross_validates,
    )


def _check(run: Run) -> None:
    """Refuse settings that cannot work, before any data is loaded."""
    full_options(run.arch, run.options)
    if not 0 <= run.seed < 2**32:
        raise UserError("The seed must be a whole number from 0 to 4294967295.")
    if run.encoding is not None:
        choose(f"{run.arch} encoding", run.encoding, dict.fromkeys(preset(run.arch).encodings))
    if run.length is not None and not (type(run.length) is int and 1 <= run.length <= MAX_LENGTH):
        raise UserError(f"The length must be a whole number from 1 to {MAX_LENGTH:,}.")
    if run.min_count is not None and not (type(run.min_count) is int and run.min_count >= 1):
        raise UserError("The minimum count must be a whole number of at least 1.")
    if run.vectors is not None and not preset(run.arch).vectors:
        raise UserError(f"{run.arch} uses no word vectors; choose bag-of-centroids or give none.")


def _examples(split: Split, labels: list[str], encoder: Encoder) -> Examples:
    index = {label: i for i, label in enumerate(labels)}
    classes = np.array([index[label] for label in split.labels], dtype=np.int64)
    return Examples([encoder.prepare(text) for text in split.texts], classes)


def _choose_encoder(run: Run, data: Dataset, lower: bool) -> Encoder:
    """The encoder that the run names, or else what its architecture and its data call for.

    It has a vocabulary only if that does not come from the training texts.
    """
    chosen, about = preset(run.arch), data.about
    encoding = run.encoding or about.get("encoding")
    # The alphabet drops accents and long texts' beginnings, so users' own data gets it on request.
    as_in_paper = (
        chosen.encodings[0] == "alphabet"
        and (about["catalogue"] or run.recipe == "paper")
        and run.min_count is None
    )
    if encoding is None and as_in_paper:
        encoding = choice.paper_encoding(data.train.texts)
    encoding = encoding or next(name for name in chosen.encodings if name != "alphabet")

    limits = about.get("paper_length", {})  # English sets have one, for characters and bytes alike
    length = run.length or chosen.length or limits.get(encoding, limits.get("characters"))
    length = length or USUAL_LENGTH
    if encoding == "alphabet" or (encoding == "pinyin" and as_in_paper):
        return choice.alphabet_encoder(length, encoding == "pinyin", bool(run.social))
    social = about.get("social", False) if run.social is None else run.social
    settings: dict[str, Any] = {"length": length, "lower": lower, "social": social} | chosen.encoder
    if "buckets" in settings:
        options = full_options(run.arch, run.options)
        if longest := options.get("longest"):
            settings["orders"] = sorted({round(1 + (longest - 1) * i / 5) for i in range(6)})
        wanted = options.get("buckets", settings["buckets"])
        settings["buckets"] = min(wanted, MAX_WEIGHTS // len(data.labels))
    encoder = choice.learnt_encoder(encoding, **settings)
    if chosen.vectors:
        return replace(encoder, vocabulary=centroids.clusters(run.vectors))
    return encoder


def _check_fixed_vocabulary(encoder: Encoder, run: Run, prepared: Sequence[str]) -> None:
    if run.min_count is not None:
        raise UserError("This run's vocabulary is fixed, so leave the minimum count unset.")
    sample = prepared[:: len(prepared) // choice.SAMPLE + 1]
    if not encoder.sees(sample, encoder.units(sample)).any():
        raise UserError(
            "This run's fixed vocabulary can see none of these texts; "
            "choose an architecture or an encoding that learns its own."
        )


def _usual_min_count(encoder: Encoder, run: Run) -> int:
    if isinstance(encoder, Words):
        return 2  # a word from one row may be somebody's name, and would travel with the model
    if encoder.kind != Encoder.kind:
        return 1
    return 10 if run.recipe == "paper" else 2  # a character seen once is better left blank


def _fit_encoder(encoder: Encoder, run: Run, prepared: Sequence[str], min_count: int) -> Encoder:
    encoder = encoder.fit(prepared, min_count)
    if isinstance(encoder, Ngrams) and not preset(run.arch).fitter and "longest" not in run.options:
        encoder = encoder.without_rare_orders(prepared)  # a baseline chooses its orders on dev
    if not "".join(encoder.vocabulary).strip():
        unit = "word" if isinstance(encoder, Words) else "character"
        raise UserError(
            f"No {unit} occurs {min_count} or more times across the training texts; "
            "lower the minimum count or add rows."
        )
    return encoder
