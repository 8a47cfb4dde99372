"""The lessons' own charts."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from charcnn.figures import theme
from charcnn.figures.theme import DOTTED, LEGEND, PERCENT


def tag_classes(counts: Mapping[str, Mapping[str, int]], labels: Sequence[str]) -> go.Figure:
    """A bar for each tag, divided among the classes of the stories that carry it."""
    totals = np.array([sum(by_label.values()) for by_label in counts.values()])
    names = [f"{tag}<br>{total:,} stories" for tag, total in zip(counts, totals, strict=True)]
    figure = go.Figure()
    for label in labels:
        shares = np.array([by_label.get(label, 0) for by_label in counts.values()]) / totals
        figure.add_bar(x=shares, y=names, name=label, orientation="h", texttemplate="%{x:.0%}")
    return figure.update_traces(textfont_color="#11151c").update_layout(
        barmode="stack",
        xaxis=PERCENT | {"title": "Share of the stories with the tag", "hoverformat": ".1%"},
        yaxis={"autorange": "reversed"},
        legend=LEGEND | {"traceorder": "normal"},
        uniformtext={"minsize": 12, "mode": "hide"},
        height=340,
    )


def memory(remembered: Mapping[str, np.ndarray]) -> go.Figure:
    lines = [go.Scatter(y=shares, name=name, line_width=3) for name, shares in remembered.items()]
    return go.Figure(lines).update_layout(
        xaxis={"title": "Characters read since the headline"},
        yaxis={"title": "What is left of it", "tickformat": ".0%", "rangemode": "tozero"},
        legend=LEGEND,
        hovermode="x unified",
        height=320,
    )


def learning(lengths: Sequence[int], runs: Mapping[str, Sequence], chance: float) -> go.Figure:
    """Mean accuracy by length of text, with whiskers from the worst seed to the best."""
    figure, names = go.Figure(), [f"{length} characters" for length in lengths]
    for name, scores in runs.items():
        mean, low, high = (f(scores, axis=1) for f in (np.mean, np.min, np.max))
        whiskers = {"array": high - mean, "arrayminus": mean - low, "color": theme.GREY}
        figure.add_bar(x=names, y=mean, name=name, error_y=whiskers)
    figure.add_hline(chance, line=DOTTED)
    return figure.update_layout(
        yaxis=PERCENT | {"title": "Accuracy", "hoverformat": ".0%"}, legend=LEGEND, height=340
    )
