"""The first layer's kernels: all at once, and one in detail."""

import numpy as np
import streamlit as st

from charcnn.analysis import kernels, votes
from charcnn.figures.kernel import visible
from charcnn.figures.wall import named_wall, wall
from charcnn.models.presets import preset
from charcnn.ui.clicks import clickable, frame
from charcnn.ui.picker import model_picker, offer_model
from charcnn.ui.textbox import text_box
from charcnn.ui.views import kernels as views
from charcnn.ui.views.study import study

MAX_RESULTS, MAX_NAMES = 24, 64  # how many kernels a search shows, and a wall of names
TILES = (
    "Each tile is a kernel of the first layer, with characters across and positions down: white "
    "weights excite it and black ones damp it. Click one to see what it has learnt."
)

st.title("What a kernel looks for")
about = st.empty()
recorded = views.recorded_files()
left, *middle, right = st.columns([1, 1, 2] if recorded else [1, 3])
with left:
    model = model_picker()
if recorded:
    run = middle[0].selectbox("Or a recorded run", recorded, index=None, placeholder="None")
    if run:
        about.caption(TILES)
        views.recorded_view(recorded[run])
        st.stop()
with right:
    text = text_box(show_examples=False)

if model.network.describe_kernels() is None:
    why_not = "This model has no kernels, since its first layer is not a convolution."
    if votes.has_votes(model):
        about.caption("This model only adds up votes. These are the strongest for each class.")
        views.strongest_votes(model)
    offer_model(why_not, lambda card: preset(card["arch"]).kernels)
    st.stop()

studied = study(model)
with st.spinner("Sliding the kernels over texts…"):
    names = [visible(name) for name in studied.names]
about.caption(
    TILES
    if studied.layer
    else "These kernels read hashed n-grams, not single characters, so each tile shows the text "
    "that excites it most. Click one to see what it has learnt."
)

left, right = st.columns([6, 5], gap="medium")
sorting, searching = left.columns(2)
letters = searching.text_input(
    "Find kernels that respond to", placeholder="a few letters", max_chars=30, live="300ms"
)
peaks = kernels.peaks(model, letters or text)
by_response = np.argsort(-peaks, kind="stable")
orders = {"Response to your text": by_response}
if layer := studied.layer:
    orders |= {"Strength": np.argsort(-layer.strength), "Likeness": layer.by_likeness}
orders["Number"] = np.arange(len(names))
sort = sorting.selectbox("Sort by", list(orders), disabled=bool(letters))
order = by_response[:MAX_RESULTS] if letters else orders[sort]

# A new model or a new search starts from its first kernel. Otherwise the choice stays.
search = model.name, len(names), letters
if st.session_state.get("search") != search or "kernel" not in st.session_state:
    st.session_state.search, st.session_state.kernel = search, int(order[0])


def choose(kernel: int) -> None:
    st.session_state.kernel = kernel
    st.rerun("details")


@st.fragment(key="details")
def details() -> None:
    """All that another choice of kernel changes. It runs without the rest of the page."""
    with right:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            heading = st.container()
            kernel = st.number_input("Number", 0, len(names) - 1, key="kernel", width=170)
        heading.header(f"Kernel {kernel}", anchor=False)
        frame("wall", order.tolist(), kernel)
        views.looks_for(model, kernel)
    views.along_text(model, kernel, text)
    views.weights_and_classes(model, kernel)


with left:
    figure = wall(layer, order, names) if layer else named_wall(names, peaks, order[:MAX_NAMES])
    clickable(figure, "kernels", "wall", choose)
    if letters:
        st.caption(f"{(peaks > 0).sum()} of {len(names)} respond above zero; strongest first.")
    elif not layer and len(names) > MAX_NAMES:
        st.caption(f"The first {MAX_NAMES} of {len(names)}. Bluer ones respond more to your text.")
details()
if votes.has_votes(model):
    st.header("The strongest votes", anchor=False)
    views.strongest_votes(model)
views.letters_remark(model)
