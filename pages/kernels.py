"""The first layer's kernels: all at once, and one in detail."""

import numpy as np
import streamlit as st

from charcnn.analysis import kernels, votes
from charcnn.models.presets import preset
from charcnn.ui import state
from charcnn.ui.picker import model_picker, offer_model
from charcnn.ui.textbox import text_box
from charcnn.ui.views import kernels as views
from charcnn.ui.views import waiting, wall
from charcnn.ui.widgets import beside, settings

st.title("What a kernel looks for")
picture, side = beside(
    "A **kernel** is a small pattern that slides along the text and responds where it fits. Each "
    "tile is one, named by the pieces of text that fit it best, and blue if your text excites it."
)
with side:
    model = model_picker()
    switches, folded = st.container(), settings()
recorded = views.recorded_files()
run = folded.selectbox(
    "Or a recorded run",
    recorded,
    index=None,
    placeholder="None",
    help="The first layer of a model that is too large to come with the app.",
    **state.bind("kernels_run", recorded),
)


def kernels_of_model() -> None:
    text = text_box(show_examples=False)
    left, right = st.columns(2, gap="medium")
    with left:
        order, responses = wall.controls_and_order(model, text, folded)
        count = len(responses)
        with right.container(horizontal=True, vertical_alignment="bottom"):
            heading = st.container()
            number = state.bind("kernel", range(count), next(iter(order.values()))[0])
            kernel = st.number_input("Number", 0, count - 1, width=150, **number)
        off = state.shown("off", range(count))
        wall.draw(model, order, responses, kernel, off)
    with right:
        heading.header(f"Kernel {kernel}", anchor=False)
        views.looks_for(model, kernel)
    if waiting.classify(model, text)[0] is not None:
        with switches:
            ranked = np.argsort(-kernels.peaks(model, text), kind="stable").tolist()
            views.switches(model, text, kernel, ranked, off)
        views.along_text(model, kernel, text)
    views.weights_and_classes(model, kernel)
    if votes.has_votes(model):
        st.header("The strongest votes", anchor=False)
        views.strongest_votes(model)
    views.letters_remark(model)


with picture:
    if run:
        views.recorded_view(recorded[run])
    elif model.network.describe_kernels():
        kernels_of_model()
    else:
        if votes.has_votes(model):
            views.strongest_votes(model)
        why_not = "This model has no kernels, since its first layer is not a convolution."
        offer_model(why_not, lambda card: preset(card["arch"]).kernels)
