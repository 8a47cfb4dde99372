"""A confusion matrix whose cells can be clicked (Zhang and LeCun's Figures 4 and 5)."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import plotly.graph_objects as go

from charcnn.figures import theme

WRITTEN = 14  # with more classes than this, the numbers no longer fit in the cells
MAX_SHOWN = 80  # nor the names along the edges
INK = 0.55  # of the fullest cell, so that its number stays readable


def most_confused(matrix: np.ndarray, count: int) -> list[int]:
    """Up to `count` classes: those of the worst confusion, then of the next worst, and so on."""
    classes = dict.fromkeys(c for cell in worst(matrix, count**2) for c in cell)
    return sorted(list(classes | dict.fromkeys(range(len(matrix))))[:count])


def worst(matrix: np.ndarray, count: int) -> list[tuple[int, int]]:
    """The fullest cells off the diagonal."""
    cells = np.argwhere((matrix > 0) & ~np.eye(len(matrix), dtype=bool))
    order = np.argsort(-matrix[tuple(cells.T)], kind="stable")[:count]
    return [(actual, guessed) for actual, guessed in cells[order].tolist()]


def title(y_true: str, y_pred: str) -> str:
    return f"{y_true}, labelled rightly" if y_true == y_pred else f"{y_true} taken for {y_pred}"


def figure(
    matrix: np.ndarray,
    labels: Sequence[str],
    shares: bool = False,
    classes: Sequence[int] | None = None,
    large: bool = False,
) -> go.Figure:
    """Right answers in blue and mistakes in orange.

    A heat map cannot be clicked, so over it lie bars, row by row, whose custom data is their cell.
    """
    shown = list(range(len(labels)) if classes is None else classes)
    n, names, part = len(shown), [labels[i] for i in shown], np.ix_(shown, shown)
    counts, of_class = matrix[part], (matrix / matrix.sum(axis=1, keepdims=True).clip(min=1))[part]
    # The square root lets a few mistakes show beside hundreds of right answers.
    ink = np.sqrt(of_class if shares else counts / max(counts.max(), 1))
    ink = INK * np.where(counts > 0, ink.clip(min=0.15), 0) * (2 * np.eye(n) - 1)
    colours = go.Heatmap(
        z=ink, zmin=-1, zmax=1, colorscale=theme.DIVERGING, showscale=False, hoverinfo="skip"
    )
    colours.xgap = colours.ygap = 3 if n <= WRITTEN else 1
    y, x = np.indices((n, n)).reshape(2, -1)
    safe = [theme.plain(name) for name in names]
    tips = [
        f"{title(safe[i], safe[j])}<br>{counts[i, j]:,} ({of_class[i, j]:.1%} of the class)"
        for i, j in zip(y.tolist(), x.tolist(), strict=True)
    ]
    cells = go.Bar(theme.TARGET, x=x, base=y - 0.5, y=np.ones(n * n), width=1, hovertext=tips)
    cells.customdata = list(product(shown, shown))
    traces = [colours, cells]
    if n <= WRITTEN:
        numbers = [_share(s) for s in of_class.flat] if shares else [f"{c:,}" for c in counts.flat]
        written = np.where(counts.ravel() > 0, numbers, "·" if n > 5 else "0")
        font = {"size": round(min(6 + 66 / n, 20) * (1.3 if large else 1)), "weight": 600}
        traces.append(go.Scatter(theme.WRITING, x=x, y=y, text=written, textfont=font))
    return go.Figure(traces, _layout(names, large))


def _layout(names: list[str], large: bool) -> dict:
    n = len(names)
    axis: dict = {"tickvals": list(range(n)), "ticktext": [theme.short(name) for name in names]}
    axis |= {"showgrid": n > WRITTEN, "fixedrange": True, "ticks": ""}
    if n > WRITTEN:
        axis["tickfont"] = {"size": 13 if large else 11}
    top = {"side": "top", "tickangle": -90 if n > WRITTEN else -50 if n > 5 else None}
    return {
        "margin": {"r": 40 if 5 < n <= WRITTEN else 8},
        "xaxis": axis | top | {"title": "Predicted", "range": [-0.53, n - 0.47]},
        "yaxis": axis | {"title": "True", "range": [n - 0.47, -0.53]},
        "height": max(400 if n <= 5 else 480, n * (16 if large else 13) + 130),
        "showlegend": False,
    }


def _share(share: float) -> str:
    return "&lt;1%" if share < 0.005 else f"{share:.0%}"
