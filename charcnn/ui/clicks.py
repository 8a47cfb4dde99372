"""A figure whose bars can be clicked."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from charcnn.figures import theme
from charcnn.ui.widgets import show


def clickable(figure: go.Figure, name: str, key: str, on_click: Callable[[Any], None]) -> None:
    """Before the page runs again, `on_click` gets the custom data of the bar that was clicked."""

    def clicked() -> None:
        # To Plotly a second click on a bar clears the selection, so the bar is remembered.
        for point in st.session_state[key].selection.points[-1:]:
            st.session_state[f"{key}-bar"] = point.get("customdata")
        if (bar := st.session_state.get(f"{key}-bar")) is not None:
            on_click(bar)

    show(figure, name, key=key, on_select=clicked, selection_mode="points")


def frame(key: str, bars: list, chosen: object, colour: str = theme.NEGATIVE) -> None:
    """Outline the chosen one of a figure's bars, if it is among them.

    A style does this at no cost. Were it part of the figure, Streamlit would draw all of it again.
    """
    place = bars.index(chosen) + 1 if chosen in bars else 0
    line = f"stroke: {colour} !important; stroke-width: 3px !important"
    st.html(f"<style>.st-key-{key} .bars .point:nth-child({place}) path {{ {line} }}</style>")
