"""Models against each other: accuracy, what it costs, and what typos do to it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from charcnn.analysis.robustness import SHARES
from charcnn.card import Card
from charcnn.figures import saliency, theme
from charcnn.figures.prediction import percent, warning
from charcnn.figures.saliency import escape
from charcnn.figures.scores import named_rows
from charcnn.figures.theme import DOTTED, LEGEND, PERCENT
from charcnn.results import Published
from charcnn.saliency import Explanation

COSTS = {"Size": "megabytes", "Speed": "speed", "Training time": "seconds"}
_UNITS = {"megabytes": "Megabytes", "speed": "Texts a second", "seconds": "Seconds of training"}
_KINDS = {  # by whether the test rows are the chosen model's, and whether the weights are here
    (True, True): ("Ours", {"color": theme.POSITIVE}),
    (True, False): ("Ours, weights not here", {"color": theme.POSITIVE, "symbol": "circle-open"}),
    (False, True): ("Ours, other test rows", {"color": theme.GREY}),
    (False, False): ("Other rows, no weights", {"color": theme.GREY, "symbol": "circle-open"}),
}


def ranking(table: pd.DataFrame, published: Sequence[Published], chosen: Card) -> go.Figure:
    """Our models with their 95% intervals, and under them the figures from the nearest data."""
    figure = go.Figure()
    for kind, rows in table.groupby(["same_rows", "weights"], sort=False):
        name, marker = _KINDS[kind]
        spread = {"array": rows.high - rows.accuracy, "arrayminus": rows.accuracy - rows.low}
        error = spread | {"width": 0, "color": marker["color"]}
        figure.add_scatter(x=rows.accuracy, y=rows.index, name=name, marker=marker, error_x=error)
        figure.data[-1].hovertext = [theme.plain(model) for model in rows.model]
    nearest = [p for p in published if p.same_split] or published
    nearest = sorted(nearest, key=lambda p: -p.accuracy)
    if nearest:
        caveat = nearest[0].caveat(chosen)
        figure.add_scatter(
            x=[p.accuracy for p in nearest],
            y=list(range(len(table), len(table) + len(nearest))),
            name=f"Published, not comparable: {caveat}" if caveat else "Published, same data",
            marker={"color": theme.NEGATIVE, "symbol": "diamond-open" if caveat else "diamond"},
            hovertext=[theme.plain(f"{p.cite}, on {p.about}") for p in nearest],
        )
        figure.add_hline(len(table) - 0.5, line=DOTTED)
    figure.update_traces(
        mode="markers", marker_size=12, hovertemplate="%{x:.1%}<br>%{hovertext}<extra></extra>"
    )
    names = [*table.model, *(p.model for p in nearest)]
    return figure.update_layout(
        xaxis=PERCENT | {"title": "Test accuracy", "showgrid": True, "tickformat": ".1~%"},
        yaxis=named_rows(names, 30),
        legend=LEGEND,
        showlegend=True,
        height=max(27 * len(names) + 120, 380),
    )


def trade_off(table: pd.DataFrame, cost: str) -> go.Figure:
    """Accuracy against one of COSTS, for the models that share their test rows."""
    column = COSTS[cost]
    rows = table[table.same_rows & (table[column] > 0)]
    figure = go.Figure()
    # A design keeps its mark whichever cost is shown. Names beside the marks would collide.
    for i, design in enumerate(table.design.unique()):
        own = rows[rows.design == design]
        figure.add_scatter(
            x=own[column],
            y=own.accuracy,
            name=theme.short(design),
            hovertext=[theme.plain(name) for name in own.model],
            hovertemplate="%{hovertext}<br>%{y:.1%} at %{x:,.3~r}<extra></extra>",
            mode="markers",
            marker={"size": 13, "symbol": i % 7, "color": theme.SERIES[i % len(theme.SERIES)]},
        )
    ticks = 1 if rows[column].max() > 30 * rows[column].min() else "D2"  # 1, 10, 100 or 1, 2, 5
    span = [table.low.min() - 0.005, table.high.max() + 0.01]
    return figure.update_layout(
        xaxis={"title": _UNITS[column], "type": "log", "dtick": ticks, "tickformat": ",~r"},
        yaxis=PERCENT | {"title": "Test accuracy", "tickformat": ".1~%", "range": span},
        legend=LEGEND | {"font_size": 13},  # in large type it would crowd the marks out
        showlegend=True,
        height=450,
    )


def answer(name: str, why: Explanation, before: str | None) -> str:
    """A model's answer over its saliency, as HTML. `before` is its answer on the clean text."""
    verdict = escape(why.prediction or "No prediction")
    remarks = [percent(why.probabilities[why.prediction])] if why.prediction else []
    if before not in (None, why.prediction):
        remarks.append(f"it was {before} without the typos")
    return (
        '<div class="cc"><div class="cc-panel" style="display:block"><div class="cc-why">'
        f'<div class="cc-label">{escape(name)}</div>'
        f'<div><bdi class="cc-verdict" data-testid="prediction">{verdict}</bdi> '
        f"&ensp;{escape(', but '.join(remarks))}</div>"
        f"{warning(why)}{saliency.text(why)}{saliency.legend(why)}</div></div></div>"
    )


def decay(curves: Mapping[str, Sequence[float]], measure: str, share: float) -> go.Figure:
    """A line for each model, the first two bold, and a mark where the slider stands."""
    figure = go.Figure()
    for i, (name, values) in enumerate(curves.items()):
        line = {"width": 4 if i < 2 else 2, "color": theme.SERIES[i % len(theme.SERIES)]}
        figure.add_scatter(x=SHARES, y=values, name=theme.short(name, 30), line=line)
    figure.add_shape(type="line", x0=share, x1=share, y0=0, y1=1, yref="paper", line=DOTTED)
    return figure.update_layout(
        xaxis=PERCENT | {"title": "Words with a typo", "hoverformat": ".0%"},
        yaxis=PERCENT | {"title": measure},
        legend=LEGEND,
        showlegend=True,
        hovermode="x unified",
        height=400,
    )


def agreement(right_a: np.ndarray, right_b: np.ndarray, a: str, b: str) -> go.Figure:
    """One bar of all the test rows, by who gets them right. McNemar's test sees its middle."""
    parts = [
        ("Both right", right_a & right_b, "rgba(138,144,156,0.25)"),
        (f"Only {theme.short(a, 30)}", right_a & ~right_b, theme.POSITIVE),
        (f"Only {theme.short(b, 30)}", right_b & ~right_a, theme.NEGATIVE),
        ("Both wrong", ~right_a & ~right_b, theme.GREY),
    ]
    figure = go.Figure()
    for name, rows, colour in parts:
        label = f"{name}: {rows.sum():,}"
        figure.add_bar(x=[rows.sum()], name=label, marker_color=colour, hoverinfo="name")
    return figure.update_traces(orientation="h", hoverlabel_namelength=-1).update_layout(
        barmode="stack",
        xaxis={"title": "Test rows", "range": [0, len(right_a)]},
        yaxis_visible=False,
        legend=LEGEND | {"traceorder": "normal"},
        height=220,
    )
