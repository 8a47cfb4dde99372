"""The lesson on pretraining: one network, one set of eight examples, and two starting points."""

from functools import cache
from typing import Any

import streamlit as st

from charcnn.analysis import demos
from charcnn.classifier import Classifier
from charcnn.figures import comparison
from charcnn.figures.influence import word_probabilities
from charcnn.models.pretrained_convnet import bundled_embedder
from charcnn.training.pretrained.in_memory import fit_classifier
from charcnn.ui import state
from charcnn.ui.server import lanes, projects
from charcnn.ui.widgets import show

SETS: dict[str, Any] = demos.recorded("pretraining")["sets"]


@cache
def models(name: str) -> dict[str, Classifier]:
    """With its projection at 0 the embedder says nothing, and only the n-grams' votes are left."""
    texts, labels = projects.rows(projects.checked(SETS[name]["classes"].items()))
    silent = bundled_embedder()
    for weights in silent.projection.parameters():
        weights.zero_()
    embedders = {"Without pretraining": silent, "With pretraining": bundled_embedder()}
    return {
        title: fit_classifier(texts, labels, labels, cross_validate=False, embedder=embedder)
        for title, embedder in embedders.items()
    }


def probabilities(name: str) -> dict[str, list[float]]:
    """Each model's probability of the first class, with each of the set's words in its sentence."""
    texts = [SETS[name]["sentence"].replace("…", word) for word in SETS[name]["words"]]
    return {title: m.predict_proba(texts)[:, 0].tolist() for title, m in models(name).items()}


def demo() -> None:
    left, *columns = st.columns([1, 2, 2], gap="medium")
    name = left.pills("Eight examples", list(SETS), required=True, **state.bind("eight", SETS))
    for column, (label, texts) in zip(columns, SETS[name]["classes"].items(), strict=True):
        column.markdown("  \n".join([f"**{label}**", *texts]))
    text = state.text_input("Text", "pretraining_text")
    both = lanes.QUICK.submit(models, name).result()
    for column, (title, model) in zip(st.columns(2), both.items(), strict=True):
        why = lanes.for_text(text).submit(model.explain, text).result()
        column.html(comparison.answer(title, why, None))


def evidence() -> None:
    for column, (name, about) in zip(st.columns(2), SETS.items(), strict=True):
        shares = lanes.QUICK.submit(probabilities, name).result()
        label = next(iter(about["classes"]))
        with column:
            show(word_probabilities(about["sentence"], about["words"], label, shares), name.lower())
    st.caption("Computed just now. None of these words is in the examples.")
