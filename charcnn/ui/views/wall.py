"""All of a model's kernels at once: searched, sorted, and drawn by name or by weight."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from charcnn.analysis import ablation, kernels
from charcnn.classifier import Classifier
from charcnn.figures.tiles import tiles
from charcnn.figures.wall import wall
from charcnn.ui import state
from charcnn.ui.clicks import clickable, frame
from charcnn.ui.views import waiting
from charcnn.ui.views.study import study
from charcnn.ui.widgets import component

MAX_RESULTS = 24  # of a search
RESPONSE, CLASS = "Response to your text", "Class that it helps"
Order = dict[str, list[int]]  # the kernels under each heading


def controls_and_order(model: Classifier, text: str, folded: Any) -> tuple[Order, np.ndarray]:
    """The order that the visitor asks for, and each kernel's response to their search or text."""
    studied, (sorting, searching) = study(model), st.columns(2)
    with searching:
        letters = state.text_input("Find kernels that respond to", "letters", resets="kernel")
    asked = letters or text
    readable = waiting.can_read(model, asked)
    responses = kernels.peaks(model, asked if readable else "")
    orders = {RESPONSE: np.argsort(-responses, kind="stable"), "Number": np.arange(len(responses))}
    if layer := studied.layer:
        orders |= {"Strength": np.argsort(-layer.strength), "Likeness": layer.by_likeness}
        folded.toggle("Tiles show their weights", **state.bind("weights"))
    sorts = [RESPONSE, CLASS, *list(orders)[1:]]
    choice = state.bind("sort", sorts, RESPONSE)
    sort = sorting.selectbox("Sort by", sorts, disabled=bool(letters), **choice)
    if letters and readable:
        st.caption(f"{(responses > 0).sum()} of {len(responses)} respond above zero.")
        return {"": orders[RESPONSE][:MAX_RESULTS].tolist()}, responses
    if sort != CLASS:
        return {"": orders[sort].tolist()}, responses
    headings = [*(f"Helps {label}" for label in model.labels), "Helps no class"]
    groups = ablation.by_class(studied.gains)
    return {headings[y]: group for y, group in groups.items()}, responses


def draw(
    model: Classifier, order: Order, responses: np.ndarray, chosen: int, off: Sequence[int]
) -> None:
    studied = study(model)
    every = [kernel for group in order.values() for kernel in group]
    if studied.layer and state.shown("weights"):
        figure = wall(studied.layer, every, [" · ".join(names) for names in studied.names])
        clickable(figure, "kernels", "wall", lambda kernel: state.choose(kernel=kernel))
        frame("wall", every, chosen)
        st.caption("Characters run across and positions down. White excites, and black damps.")
    else:
        data = {"html": tiles(order, studied.names, responses, chosen, off), "sorted": str(every)}
        component("tiles", data=data, on_kernel_change=_pressed)


def _pressed() -> None:
    state.choose(kernel=st.session_state.tiles.kernel)
