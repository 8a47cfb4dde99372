"""A confusion matrix whose cells can be clicked (the first paper's Figures 4 and 5)."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from charcnn.figures import theme

WRITTEN = 14  # with more classes than this, the numbers no longer fit in the cells
MOST = 80  # nor the names along the edges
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


def figure(
    matrix: np.ndarray,
    labels: Sequence[str],
    shares: bool = False,
    classes: Sequence[int] | None = None,
    chosen: tuple[int, int] | None = None,
    large: bool = False,
) -> go.Figure:
    """Right answers in blue and mistakes in orange. A point's x and y count along `classes`."""
    shown = list(range(len(labels)) if classes is None else classes)
    n, names, part = len(shown), [labels[i] for i in shown], np.ix_(shown, shown)
    counts, of_class = matrix[part], (matrix / matrix.sum(axis=1, keepdims=True).clip(min=1))[part]
    # The square root lets a few mistakes show beside hundreds of right answers.
    ink = np.sqrt(of_class if shares else counts / max(counts.max(), 1))
    ink = INK * np.where(counts > 0, ink.clip(min=0.15), 0) * (2 * np.eye(n) - 1)
    colours = go.Heatmap(
        z=ink, zmin=-1, zmax=1, colorscale=theme.DIVERGING, showscale=False, hoverinfo="skip"
    ).update(xgap=3 if n <= WRITTEN else 1, ygap=3 if n <= WRITTEN else 1)
    # A heat map cannot be selected, so each cell has an unseen point.
    y, x = np.indices((n, n)).reshape(2, -1)
    safe = [theme.plain(name) for name in names]
    points = go.Scatter(x=x, y=y, mode="markers", marker={"color": "rgba(0,0,0,0)"})
    points.hovertemplate = "%{hovertext}<extra></extra>"
    points.hovertext = np.array(
        [
            f"{safe[i]} taken for {safe[j]}<br>{counts[i, j]:,} ({of_class[i, j]:.1%} of the class)"
            for i, j in zip(y.tolist(), x.tolist(), strict=True)
        ]
    )
    drawn = go.Figure([colours, points])
    if n <= WRITTEN:
        numbers = [_share(s) for s in of_class.flat] if shares else [f"{c:,}" for c in counts.flat]
        written = np.where(counts.ravel() > 0, numbers, "·" if n > 5 else "0")
        font = {"size": round(min(6 + 66 / n, 20) * (1.3 if large else 1)), "weight": 600}
        drawn.add_scatter(x=x, y=y, text=written, mode="text", textfont=font, hoverinfo="skip")
    if chosen and set(chosen) <= set(shown):
        row, column = map(shown.index, chosen)
        box = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
        drawn.add_shape(box, line={"width": 3, "color": theme.SERIES[0 if row == column else 1]})
    axis = {"tickvals": list(range(n)), "ticktext": [theme.plain(short(name)) for name in names]}
    edge = {"showgrid": n > WRITTEN, "fixedrange": True, "ticks": ""}
    if n > WRITTEN:
        edge["tickfont"] = {"size": 13 if large else 11}
    top = {"side": "top", "tickangle": -90 if n > WRITTEN else -50 if n > 5 else None}
    return drawn.update_layout(
        margin={"r": 40 if 5 < n <= WRITTEN else 8},
        xaxis=axis | edge | top | {"title": "Predicted", "range": [-0.53, n - 0.47]},
        yaxis=axis | edge | {"title": "True", "range": [n - 0.47, -0.53]},
        height=max(400 if n <= 5 else 480, n * (16 if large else 13) + 130),
        hovermode="closest",
        hoverdistance=-1,  # anywhere in a cell counts
        hoverlabel={"bgcolor": "#2a3140", "font": {"color": "white"}},
        showlegend=False,
    )


def short(name: str, most: int = 22) -> str:
    return name if len(name) <= most else name[: most - 1] + "…"


def _share(share: float) -> str:
    return "&lt;1%" if share < 0.005 else f"{share:.0%}"
