"""Where a whole model puts its weight: its strongest votes, and letters against the rest."""

import numpy as np
import plotly.graph_objects as go

from charcnn.analysis.first_layer import Remark
from charcnn.analysis.votes import Votes
from charcnn.figures import theme
from charcnn.figures.kernel import visible


def votes(strongest: Votes, labels: list[str]) -> go.Figure:
    """For each of these classes, a column of names whose bars are as long as their votes."""
    top = max((vote for label in labels for _, vote in strongest[label]), default=1)
    traces = []
    for column, label in enumerate(labels):
        names = [theme.plain(visible(name)) for name, _ in strongest[label]]
        values = np.array([vote for _, vote in strongest[label]])
        colour = theme.SERIES[column % len(theme.SERIES)]
        bars = go.Bar(x=0.92 * values / top, base=column, orientation="h", customdata=values)
        bars.update(marker={"color": colour, "opacity": 0.35}, hovertemplate="%{customdata:+.2f}")
        words = go.Scatter(
            x=[column + 0.02] * len(names), text=names, mode="text", hoverinfo="skip"
        )
        words.update(y=list(range(len(names))), textposition="middle right")
        traces += [bars.update(name=""), words.update(textfont_family=theme.MONOSPACE)]
    figure = go.Figure(traces, {"height": 380, "showlegend": False, "barmode": "overlay"})
    titles = [f"<b>{theme.short(label)}</b>" for label in labels]
    ticks = {"tickvals": np.arange(len(labels)) + 0.4, "ticktext": titles, "side": "top"}
    figure.update_xaxes(theme.FIXED | ticks, range=[0, len(labels)])
    return figure.update_yaxes(theme.FIXED, visible=False, autorange="reversed")


def remark(letters: Remark) -> go.Figure:
    """Each character's weight, against how often it occurs if that is known."""
    x = np.arange(len(letters.symbols)) if letters.counts is None else letters.counts.clip(min=1)
    names = np.array([theme.plain(symbol) for symbol in letters.symbols])
    figure = go.Figure(layout={"height": 340, "legend": {"orientation": "h", "y": 1.12}})
    groups = (
        ("Letters", letters.letter, theme.POSITIVE),
        ("Others", ~letters.letter, theme.NEGATIVE),
    )
    for name, which, colour in groups:
        figure.add_scatter(
            x=x[which],
            y=letters.weight[which],
            text=names[which],
            name=name,
            mode="markers+text",
            marker={"color": colour, "size": 18, "opacity": 0.3},
            textfont_family=theme.MONOSPACE,
            hovertemplate="%{text}: %{y:.3f}<extra></extra>",
        )
    if letters.counts is None:
        figure.update_xaxes(visible=False)
    else:
        figure.update_xaxes(type="log", dtick=1, title="Occurrences in the training text")
    return figure.update_yaxes(title="Root mean square weight")
