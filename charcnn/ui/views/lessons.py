"""Each lesson's live demo and, for some, the recorded evidence that goes with its takeaway.

A lesson makes claims about particular models, so it opens those and has a text of its own. The
visitor's model and text wait untouched for the next page.
"""

import streamlit as st

from charcnn.analysis import ablation, demos, kernels
from charcnn.classifier import Classifier
from charcnn.data.generated import KEYWORDS
from charcnn.figures import comparison, scripts
from charcnn.figures import evidence as figures
from charcnn.figures.prediction import percent
from charcnn.ui import state
from charcnn.ui.server import access, visitor
from charcnn.ui.views import kernels as views
from charcnn.ui.views import typos, waiting
from charcnn.ui.views.encoding import encoding_view
from charcnn.ui.widgets import notice, plain, show, web_file

MAX_FILLER = 800  # with the headline, still short enough that no model cuts it
NO_TAG = "No tag"


def by_hand() -> None:
    """It runs in the browser alone, and needs no model."""
    js, css = scripts.module("by_hand.js"), web_file("by_hand.css")
    mount = st.components.v2.component("by_hand", js=js, css=css, isolate_styles=False)
    linked = {"linked": visitor.current().by_hand}
    mount(key="by_hand", data=linked, on_taken_change=lambda: state.choose(by_hand=""))


def picture() -> None:
    encoding_view(_model(demos.SMALL).encoder, state.text_input("Text", "picture_text"))


def one_filter() -> None:
    model = _model(demos.SMALL)
    left, right = st.columns([1, 3])
    with left:
        letters = state.text_input("Letters", "filter_letters")
    with right:
        text = state.text_input("Text", "filter_text")
    if not waiting.can_read(model, letters):
        return
    peaks = kernels.peaks(model, letters)
    kernel = int(peaks.argmax())
    st.markdown(
        f"Of {len(peaks)} filters, **{(peaks > 0).sum()}** respond to these letters. "
        f"The keenest is **number {kernel}**."
    )
    views.along_text(model, kernel, text, letters)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        views.looks_for(model, kernel)
    if right.toggle("Switch this filter off", **state.bind("filter_off")):
        model = ablation.without(model, [kernel])
    with right:
        _answer("The network's answer", model, text)


def spelling() -> None:
    text = state.text_input("Text", "typos_text")
    share, kinds = typos.controls()
    models = [_model(name) for name in (demos.WORDS, demos.SMALL, demos.NGRAMS)]
    typos.side_by_side(models, text, share, kinds)


def spelling_evidence() -> None:
    record, share = demos.recorded("typos"), state.shown("typos", typos.PERCENTS) / 100
    show(comparison.decay(record["accuracy"], "Accuracy", share), "typos")
    st.caption(
        f"Recorded on {record['rows']:,} AG News test stories, with the same typos for every "
        "model. A gap of a few points may be chance."
    )


def shortcut() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        text = state.text_input("Text", "shortcut_text")
    tags = [NO_TAG, *demos.TAGS]
    tag = right.pills("Tag", tags, required=True, **state.bind("tag", tags))
    tagged = text if tag == NO_TAG else f"{text} {tag}"
    for column, name in zip(st.columns(2), (demos.WORDS, demos.SMALL), strict=True):
        why = waiting.explain(_model(name), tagged)
        column.html(comparison.answer(name, why, None))


def shortcut_evidence() -> None:
    record = demos.recorded("tags")
    show(figures.tag_classes(record["counts"], _model(demos.SMALL).labels), "tags")
    st.caption(f"Counted in the {record['rows']:,} stories that these models were trained on.")


def long_text() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        headline = state.text_input("Text", "long_text")
    lengths = range(0, MAX_FILLER + 1, 100)
    length = right.select_slider(
        "Characters of filler after it", lengths, **state.bind("filler", lengths)
    )
    text = f"{headline} {demos.filler(length)}"
    st.caption(plain(text if len(text) <= 250 else f"{text[:250]}…"))
    for column, name in zip(st.columns(3), (demos.SMALL, demos.CNN, demos.GRU), strict=True):
        with column:
            _answer(name, _model(name), text)
    if headline.strip() and st.toggle("Look inside the GRU", **state.bind("inside")):
        distances = waiting.slowly(demos.memory, _model(demos.GRU), headline)
        show(figures.memory(distances), "memory")
        st.caption(
            "The GRU reads the same filler with and without the headline before it. Each line is "
            "the distance between the two readings, as a share of that at the headline's end."
        )


def long_text_evidence() -> None:
    record = demos.recorded("long")
    show(figures.learning(record["lengths"], record["accuracy"], 1 / len(KEYWORDS)), "long-text")
    st.caption(
        f"Recorded: small networks get {record['epochs']} passes over their examples to learn "
        "which of four keywords is hidden in random letters. Bars are the mean share of right "
        "answers on new texts, whiskers run from the worst random start to the best, and the "
        "dotted line is guessing."
    )


def _model(name: str) -> Classifier:
    return access.load(visitor.current(), name)


def _answer(title: str, model: Classifier, text: str) -> None:
    label, probability = waiting.classify(model, text)
    st.metric(title, f"{label} {percent(probability)}" if label else "No prediction")
    if label is None and text.strip():
        notice(waiting.explain(model, text).note or "")
