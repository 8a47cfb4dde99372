"""All of a first layer's kernels at once. Each tile is a bar, whose custom data is its kernel."""

import base64
import io
import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from PIL import Image

from charcnn.analysis.first_layer import FirstLayer
from charcnn.figures import theme
from charcnn.figures.confusion import short

BLACK_TO_WHITE = [(0, "#000"), (1, "#fff")]
GAP_X, GAP_Y = 3, 2  # between tiles, in weights
CLEAR = "rgba(0,0,0,0)"
MONOSPACE = "Source Code Pro, Menlo, Consolas, monospace"


def wall(
    layer: FirstLayer,
    order: Sequence[int] | np.ndarray | None = None,
    chosen: int | None = None,
    notes: Sequence[str] | None = None,
    columns: int | None = None,
    height: int = 520,
) -> go.Figure:
    """The first paper's Figure 3. In each tile, characters run across and positions down.

    `order` lists the kernels to draw, `chosen` gets a frame and `notes` are shown on hover.
    """
    order = np.arange(len(layer.weights)) if order is None else np.asarray(order)
    columns = columns or math.ceil(math.sqrt(len(order)) / 2)
    _, tall, wide = layer.weights.shape
    row, column = np.divmod(np.arange(len(order)), columns)
    limit = layer.limit
    picture = go.Image(source=_png(layer.weights[order] / limit, columns), hoverinfo="skip")
    tiles = _tiles(order, chosen, notes).update(
        base=column * (wide + GAP_X) - (GAP_X + 1) / 2,
        x=np.full(len(order), wide + GAP_X),  # with the gaps, so that no click falls between
        y=row * (tall + GAP_Y) + (tall - 1) / 2,
        width=tall + GAP_Y,
    )
    scale = go.Scatter(x=[None], y=[None], mode="markers", marker=key(limit), hoverinfo="skip")
    figure = _frame(go.Figure([picture, tiles, scale]), height)
    figure.update_xaxes(range=[-GAP_X, columns * (wide + GAP_X)])
    return figure.update_yaxes(range=[(row[-1] + 1) * (tall + GAP_Y) - 1, -2], scaleanchor=False)


def named_wall(
    names: Sequence[str], values: np.ndarray, order: np.ndarray, chosen: int | None = None
) -> go.Figure:
    """For kernels that have no weights on single characters: each tile holds a name."""
    columns = min(math.ceil(math.sqrt(len(order)) / 2), 4)
    row, column = np.divmod(np.arange(len(order)), columns)
    shades = values[order].clip(min=0) / max(values.max(), 1e-9)
    tiles = _tiles(order, chosen, names).update(
        base=column,
        x=np.full(len(order), 0.96),
        y=row,
        width=0.88,
        marker_color=[f"rgba(47,125,225,{0.06 + 0.4 * shade:.2f})" for shade in shades],
    )
    text = [theme.plain(short(names[i], 11)) for i in order]
    words = go.Scatter(x=column + 0.48, y=row, text=text, mode="text", hoverinfo="skip")
    words.update(textfont_family=MONOSPACE)
    figure = _frame(go.Figure([tiles, words]), max(28 * (row[-1] + 1), 120))
    figure.update_xaxes(range=[-0.02, columns])
    return figure.update_yaxes(range=[row[-1] + 0.6, -0.6])


def key(limit: float) -> dict:
    """The grey scale that the wall and each kernel's heat map share."""
    bar = {
        "orientation": "h",
        "thickness": 8,
        "len": 0.6,
        "y": 0,
        "yanchor": "top",
        "tickvals": [-limit, 0, limit],
        "ticktext": [f"−{limit:.2g}", "0", f"+{limit:.2g}"],
    }
    return {
        "colorscale": BLACK_TO_WHITE,
        "cmin": -limit,
        "cmax": limit,
        "color": [0],
        "colorbar": bar,
    }


def _tiles(order: np.ndarray, chosen: int | None, notes: Sequence[str] | None) -> go.Bar:
    frames = {"color": theme.NEGATIVE, "width": [3 * int(i == chosen) for i in order]}
    return go.Bar(
        orientation="h",
        customdata=order.tolist(),
        hovertext=[f"Kernel {i}" + (f": {theme.plain(notes[i])}" if notes else "") for i in order],
        hoverinfo="text",
        hoverlabel={"bgcolor": "#2a3140", "font_color": "#fff"},
        marker={"color": CLEAR, "line": frames},
        unselected_marker_opacity=1,
    )


def _frame(figure: go.Figure, height: int) -> go.Figure:
    figure.update_layout(height=height, showlegend=False, margin={"l": 0, "r": 0, "t": 24, "b": 0})
    figure.update_xaxes(visible=False, fixedrange=True)
    return figure.update_yaxes(visible=False, fixedrange=True)


def _png(weights: np.ndarray, columns: int) -> str:
    """Tiles of weights from -1 to 1 as one picture, which a browser draws far faster than cells."""
    spare = -len(weights) % columns
    tiles = np.pad(weights, ((0, spare), (0, GAP_Y), (0, GAP_X)), constant_values=np.nan)
    _, tall, wide = tiles.shape
    grid = tiles.reshape(-1, columns, tall, wide).swapaxes(1, 2).reshape(-1, columns * wide)
    grey = (np.nan_to_num(grid).clip(-1, 1) + 1) * 127.5
    pixels = np.stack([grey.round(), 255 * ~np.isnan(grid)], axis=2).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "png", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
