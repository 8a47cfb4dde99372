"""Each layer's activations under the text, and the growth of the receptive field."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from charcnn.analysis.kernels import Match
from charcnn.analysis.layers import Stage
from charcnn.figures import theme
from charcnn.figures.saliency import escape

CHANNELS = 20  # of each layer are drawn: the busiest on this text
BAND, STRIP, LABEL = 40, 16, 22  # heights in pixels, which are the units of the y axis
LEVEL_NAMES, UPRIGHT_NAMES = 5, 60  # how many classes' names fit side by side
PHRASE = 70  # characters
# Without a width Plotly centres a note, and in a download's wider font its start is cut off.
TITLE = {"xanchor": "left", "yanchor": "bottom", "align": "left", "width": 600}
LIT = "rgba(232,121,12,0.22)"


def flow(
    stages: list[Stage], text: str, labels: list[str], chosen: tuple[int, int], large: bool = False
) -> go.Figure:
    """A band for each layer. Each frame is a bar, whose custom data is (layer, frame)."""
    left, right = stages[-1].spans[0].tolist()
    traces, notes, shapes, top, label = [], [], [], 26, LABEL + 8 * large
    for i, stage in enumerate(stages):
        name = f"<b>{theme.plain(stage.name)}</b>  {stage.shape}"
        notes.append(_note(name, x=left, y=top + label, **TITLE))
        top, height = top + label, STRIP if stage.field is None else BAND
        edges = np.linspace(left, right, len(stage.values) + 1)
        traces += [_band(stage, left, right, top, height), _frames(stage, i, edges, top, height)]
        if i == chosen[0]:
            start, end = stage.spans[chosen[1]]
            shapes = _cone(start, end, edges[chosen[1]], edges[chosen[1] + 1], top, height)
        top += height
    names, below = _classes(labels, stages[-1].values[0], left, right, top)
    letters = go.Scatter(
        theme.WRITING,
        x=np.arange(left, right) + 0.5,
        y=np.full(right - left, 12),
        text=[theme.plain(character) for character in text[left:right]],
        textfont={"family": theme.MONOSPACE, "size": min(20, 1300 // (right - left))},
    )
    axis = {"visible": False, "fixedrange": True}
    layout = {
        "height": top + below + 8,
        "margin": {"l": 12, "r": 12, "t": 4, "b": 4},
        "xaxis": axis | {"range": [left, right]},
        "yaxis": axis | {"range": [top + below, 0]},
    }
    figure = go.Figure([*traces, letters], layout)
    return figure.update_layout(
        annotations=notes + names, shapes=shapes, showlegend=False, barmode="overlay"
    )


def lit_text(text: str, start: int, end: int) -> str:
    """The text as HTML, with one span lit."""
    before, lit, after = escape(text[:start]), escape(text[start:end]), escape(text[end:])
    return (
        f'<div class="cc-lit" dir="auto">{before}<mark data-testid="seen">{lit}</mark>{after}</div>'
    )


def phrases(top: list[Match]) -> str:
    """HTML: what a unit saw of each text. Only the end of a long stretch is shown."""
    rows = ""
    for match in top:
        seen = match.text if len(match.text) <= PHRASE else f"…{match.text[-PHRASE:]}"
        rows += f'<div dir="auto"><mark>{escape(seen)}</mark></div>'
    return f'<div class="cc-phrases" data-testid="phrases">{rows}</div>'


def growth(fields: dict[str, dict[str, int]]) -> go.Figure:
    """One funnel for each network, all on one scale."""
    figure = make_subplots(1, len(fields), subplot_titles=list(fields), horizontal_spacing=0.16)
    widest = max(size for sizes in fields.values() for size in sizes.values())
    for column, sizes in enumerate(fields.values(), 1):
        widths = list(sizes.values())
        bars = go.Bar(x=widths, y=list(sizes), orientation="h", text=widths, textangle=0)
        figure.add_trace(bars.update(hovertemplate="%{x} characters<extra></extra>"), 1, column)
    figure.update_xaxes(visible=False, range=[0, 1.15 * widest], fixedrange=True)
    figure.update_yaxes(autorange="reversed", fixedrange=True).update_annotations(font_size=13)
    return figure.update_layout(height=260, showlegend=False)


def _classes(
    labels: list[str], scores: np.ndarray, left: int, right: int, top: int
) -> tuple[list[dict], int]:
    """Each class's name under its score, and the height that they take. Many stand upright."""
    upright = len(labels) > LEVEL_NAMES
    shown = range(len(labels)) if len(labels) <= UPRIGHT_NAMES else [int(scores.argmax())]
    look = {"y": top, "yanchor": "top", "textangle": -90 if upright else 0}
    notes = [
        _note(theme.short(labels[i], 16), x=left + (i + 0.5) * (right - left) / len(labels), **look)
        for i in shown
    ]
    return notes, 150 if upright else 32


def _band(stage: Stage, left: int, right: int, top: int, height: int) -> go.Heatmap:
    z = stage.values
    if stage.field is not None:
        totals = np.abs(z).sum(axis=0)
        busiest = np.sort(np.argsort(-totals)[:CHANNELS])
        z = z[:, busiest].T
    limit = float(np.quantile(np.abs(z[z != 0]), 0.95)) if z.any() else 1
    return go.Heatmap(
        z=z,
        x=np.linspace(left, right, z.shape[1] + 1),
        y=np.linspace(top, top + height, len(z) + 1),
        zmin=-limit,
        zmax=limit,
        colorscale=theme.DIVERGING,
        showscale=False,
        hoverinfo="skip",
    )


def _frames(stage: Stage, layer: int, edges: np.ndarray, top: int, height: int) -> go.Bar:
    return go.Bar(
        theme.TARGET,
        x=(edges[1:] + edges[:-1]) / 2,
        width=edges[1] - edges[0],
        base=top,
        y=np.full(len(stage.values), height),
        customdata=[[layer, frame] for frame in range(len(stage.values))],
        hovertext=[f"sees {end - start} of the characters" for start, end in stage.spans],
        marker_line={"color": "rgba(138,144,156,0.22)", "width": 1},
    )


def _cone(start: int, end: int, left: float, right: float, top: int, height: int) -> list[dict]:
    path = f"M{start},0 H{end} V24 L{right},{top} H{left} L{start},24 Z"
    frame = {"color": theme.NEGATIVE, "width": 3}
    return [
        {"type": "path", "path": path, "fillcolor": LIT, "line": {"width": 0}, "layer": "below"},
        {"type": "rect", "x0": left, "x1": right, "y0": top, "y1": top + height, "line": frame},
    ]


def _note(text: str, **place: object) -> dict:
    return {"text": text, "showarrow": False, **place}
