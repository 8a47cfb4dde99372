"""The first layers that `charcnn reproduce large` keeps of networks too large to keep whole."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import streamlit as st

from charcnn import paths, results
from charcnn.analysis.first_layer import FirstLayer
from charcnn.errors import UserError
from charcnn.figures.kernel import heat_map
from charcnn.figures.wall import wall
from charcnn.text.encoders import paper_encoder
from charcnn.ui.clicks import clickable, frame
from charcnn.ui.widgets import show


def files() -> dict[str, Path]:
    """By the run's name. The user's own come last, and win."""
    folders = results.RECORDED, paths.home() / "results"
    return {file.stem: file for folder in folders for file in sorted(folder.glob("*.npy"))}


def view(file: Path) -> None:
    """The wall, and the weights of the kernel that is clicked."""
    layer, key = _layer(file, file.stat().st_mtime_ns), f"kernel of {file.stem}"
    order = np.argsort(-layer.strength)
    kernel = st.session_state.get(key, int(order[0]))
    figure = wall(layer, order, height=640)
    clickable(figure, file.stem, "recorded", lambda to: st.session_state.update({key: to}))
    frame("recorded", order.tolist(), kernel)
    st.header(f"Kernel {kernel}", anchor=False)
    show(heat_map(layer, kernel), f"kernel-{kernel}", key="weights")
    st.caption(
        f"All {len(order):,} kernels, the strongest first. Only the first layer of this run was "
        "kept, so it cannot read a text."
    )


@lru_cache(maxsize=4)
def _layer(file: Path, modified: int) -> FirstLayer:
    symbols = paper_encoder().symbols()
    damaged = UserError(f"{file.name} holds no kernels on the paper's alphabet; record it again.")
    try:
        weights = np.load(file).astype(np.float32)
    except (OSError, ValueError, EOFError):
        raise damaged from None
    if weights.shape[2:] != (len(symbols),) or not weights.size:
        raise damaged
    return FirstLayer(weights, symbols)
