"""A data set's audit as charts."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from charcnn.figures import theme
from charcnn.figures.confusion import MAX_SHOWN
from charcnn.figures.scores import named_rows

Report = dict[str, Any]


def balance(report: Report) -> go.Figure:
    """Training rows in each class, the largest first."""
    ranked = sorted(report["labels"].items(), key=lambda pair: -pair[1])
    return _bars(dict(ranked[:MAX_SHOWN]), "Training rows", theme.POSITIVE)


def lengths(report: Report) -> go.Figure:
    histogram = report["lengths"]["histogram"]
    edges = np.array(histogram["edges"])
    bars = go.Bar(x=edges[:-1], y=histogram["counts"], offset=0, width=0.92 * np.diff(edges))
    bars.update(marker_color=theme.POSITIVE, hovertemplate="%{y:,} rows from %{x}<extra></extra>")
    return go.Figure(bars).update_layout(
        xaxis_title="Characters (the last bar takes the longest 1%)", yaxis_title="Rows", height=320
    )


def copies(report: Report) -> go.Figure:
    """Repeats within the training rows, and leaks between splits."""
    counts = {
        "Exact repeats": report["duplicates"],
        "Repeats, loosely": report["loose_duplicates"],
        "Conflicting labels": report["conflicts"],
    }
    for pair, overlap in report["overlap"].items():
        first, second = pair.split("-")
        counts[f"{second.title()} rows in {first}"] = overlap["loose"]
    return _bars(counts, "Texts", theme.NEGATIVE)


def unseen(report: Report) -> go.Figure:
    """The commonest characters that Zhang and LeCun's alphabet lacks."""
    commonest = list(report["alphabet"]["unseen"].items())[:10]
    counts = {f"{c if c.isprintable() else ''} U+{ord(c):04X}": n for c, n in commonest}
    return _bars(counts, "Times in the training rows", theme.NEGATIVE)


def _bars(counts: dict[str, int], measure: str, colour: str) -> go.Figure:
    values = list(counts.values())
    bars = go.Bar(x=values, y=list(range(len(values))), orientation="h", marker_color=colour)
    bars.update(texttemplate="%{x:,}", textposition="outside", cliponaxis=False, hoverinfo="skip")
    return go.Figure(bars).update_layout(
        xaxis={"title": measure, "range": [0, max(1.2 * max(values, default=0), 5)]},
        yaxis=named_rows(list(counts)),
        height=max(20 * len(values) + 80, 320),
    )
