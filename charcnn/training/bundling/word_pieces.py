"""Train a language identifier for what people type: a greeting, or a word or two.

In a whole sentence a few common words give the language away, and the rest is never learnt. So
each training sentence is also shown in pieces of a few words. Dev and test rows stay as they are.
"""

import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from charcnn.classifier import Classifier
from charcnn.data import phrases
from charcnn.training import finishing, hardware
from charcnn.training.batches import Examples
from charcnn.training.heads import HeadsTrainer
from charcnn.training.run import Run
from charcnn.training.task import set_up

SIZES = (1, 2, 2, 2, 3, 4)  # of a piece, in words
SHORT = 12  # words. A short sentence is more like what people type, so it is cut up twice as often
GREETING_COPIES = 150
BATCH_SIZE = 512  # pieces are short


def train(run: Run) -> Classifier:
    """An ngram-convnet, trained on a run's rows, their pieces and greetings, and then measured."""
    data, task, recipe = set_up(run, {})
    # With so many scripts, even a rare character is no sign of a language that it does not know.
    task = replace(task, encoder=replace(task.encoder, familiar=None))
    rng = random.Random(run.seed)
    greetings = [
        (task.encoder.prepare(phrase), data.labels.index(language))
        for language, phrase in phrases.greetings()
        if language in data.labels
    ]
    shown = replace(
        task,
        train=_examples([*with_pieces(task.train, rng), *greetings * GREETING_COPIES]),
        dev=_examples(list(with_pieces(task.dev, rng))[::5]),
    )
    recipe = replace(recipe, batch_size=BATCH_SIZE)
    trainer = HeadsTrainer(run, data, shown, recipe, hardware.find(run.device, run.precision))
    for _ in trainer.steps():
        pass
    trainer.task = task  # the card and the calibration are about the rows themselves
    model = finishing.measure(trainer)
    model.card["training"]["settings"] |= {
        "rows_with_word_pieces": len(shown.train),
        "model_labelled_greetings": len(greetings),
    }
    return model


def with_pieces(rows: Examples, rng: random.Random) -> Iterator[tuple[str, int]]:
    """Each text and its pieces, with their class. A class with few texts gets more pieces."""
    counts = np.bincount(rows.classes)
    for text, label in zip(rows.texts, rows.classes.tolist(), strict=True):
        yield text, label
        words, rarity = text.split(), max(round(counts.mean() / counts[label]), 1)
        for _ in range(rarity * (4 if len(words) <= SHORT else 2)):
            yield from ((piece, label) for piece in cut_up(words, rng))


def cut_up(words: list[str], rng: random.Random) -> Iterator[str]:
    """Pieces of random sizes that hold each word once."""
    start = 0
    while start < len(words):
        end = start + rng.choice(SIZES)
        yield " ".join(words[start:end])
        start = end


def _examples(rows: list[tuple[str, int]]) -> Examples:
    return Examples([text for text, _ in rows], np.array([label for _, label in rows]))
