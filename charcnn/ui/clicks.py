"""A figure whose bars can be clicked."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from charcnn.ui.widgets import show


def clickable(figure: go.Figure, name: str, key: str, on_click: Callable[[Any], None]) -> None:
    """Before the page runs again, `on_click` gets the custom data of the bar that was clicked."""

    def clicked() -> None:
        for point in st.session_state[key].selection.points[-1:]:
            if "customdata" in point:
                on_click(point["customdata"])

    show(figure, name, key=key, on_select=clicked, selection_mode="points")
