"""What is worked out about a model once, and then shared by all who may see the same texts."""

import random
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import streamlit as st

from charcnn import paths
from charcnn.analysis import first_layer, kernels, votes
from charcnn.classifier import Classifier
from charcnn.data import catalogue
from charcnn.errors import UserError
from charcnn.text.encoders import FIRST
from charcnn.ui import examples
from charcnn.ui.server import access, lanes, visitor

CHARACTERS, PIECE = 80_000, 200  # how much text is searched, and how much of one row
COMMON = 0.001  # a rarer symbol's weights are much as they were before training


@dataclass(eq=False)
class Study:
    model: Classifier
    texts: list[str]
    source: str  # of the texts, to end a sentence with

    @cached_property
    def layer(self) -> first_layer.FirstLayer | None:
        return first_layer.of(self.model.network, self.model.encoder)

    @cached_property
    def top_activations(self) -> kernels.TopActivations:
        return lanes.SLOW.submit(kernels.TopActivations, self.model, self.texts).result()

    @cached_property
    def names(self) -> list[str]:
        """For each kernel, the n-gram that excites it most."""
        count = len(self.top_activations.kernels.widths)
        return [self.top_activations.top(kernel, 1)[0].text for kernel in range(count)]

    @cached_property
    def votes(self) -> votes.Votes:
        return lanes.SLOW.submit(votes.strongest, self.model, self.texts).result()

    @cached_property
    def common(self) -> np.ndarray:
        """For each symbol that the pictures show, whether it is common in the texts."""
        ids = self.model.encoder.encode(self.texts)
        counts = np.bincount(ids.ravel(), minlength=self.model.encoder.size)[FIRST:]
        return (counts >= COMMON * counts.sum())[: first_layer.MAX_SYMBOLS]


def study(model: Classifier) -> Study:
    """From the model's test rows if they are here and the visitor may see them."""
    about = model.card["data"]
    here = not about.get("catalogue") or catalogue.is_available(about["name"])  # no download
    return _study(model, here, visitor.current().teacher)


@cache
def sentences() -> list[str]:
    """Made-up sentences on many subjects, for when no data set is at hand."""
    return (paths.ASSETS / "sentences.txt").read_text(encoding="utf-8").splitlines()


# A study holds on to its model, so no other model can take that id while the entry lasts.
@st.cache_resource(hash_funcs={Classifier: id}, max_entries=8, show_spinner="Reading texts…")
def _study(model: Classifier, here: bool, teacher: bool) -> Study:
    try:
        rows = access.rows(visitor.current(), model, "test").texts if here else []
    except UserError:
        rows = []
    if not rows:
        english = [] if model.encoder.pinyin else sentences()  # noise to a model of Chinese
        texts = list(dict.fromkeys([*examples.for_model(model).values(), *english]))
        return Study(model, texts, f"{len(texts)} made-up sentences that come with the app")
    texts = [text[:PIECE] for text in random.Random(0).sample(rows, min(len(rows), 2000))]
    texts = texts[: np.searchsorted(np.cumsum([len(text) for text in texts]), CHARACTERS)]
    return Study(model, texts, f"{len(texts):,} of its test rows")
