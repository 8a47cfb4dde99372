"""A card's other figures: classes, learning curves, calibration and accuracy by length."""

from typing import Any

import plotly.graph_objects as go

from charcnn.analysis.metrics import LENGTH_EDGES, wilson
from charcnn.card import ConfidenceBin, LengthBin, Scores, TrainingRecord
from charcnn.figures import theme
from charcnn.figures.confusion import MAX_SHOWN
from charcnn.figures.theme import DOTTED, LEGEND, PERCENT


def per_class(scores: Scores) -> go.Figure:
    """Precision and recall of each class, the weakest at the top."""
    ranked = sorted(scores["per_class"].items(), key=lambda pair: pair[1]["f1"])[:MAX_SHOWN]
    places, figure = list(range(len(ranked))), go.Figure()
    recall, precision = [c["recall"] for _, c in ranked], [c["precision"] for _, c in ranked]
    for name, values, symbol in (("Recall", recall, "circle"), ("Precision", precision, "diamond")):
        marker = {"size": 12, "symbol": symbol, "opacity": 0.85}
        figure.add_scatter(x=values, y=places, name=name, mode="markers", marker=marker)
    return figure.update_layout(
        xaxis=PERCENT | {"showgrid": True, "tickformat": ".1~%"},
        yaxis=named_rows([name for name, _ in ranked]),
        legend=LEGEND,
        height=max(24 * len(ranked) + 90, 280),
    )


def learning(training: TrainingRecord, measure: str) -> go.Figure:
    """The "loss" or the "dev_accuracy" after each epoch, and which epoch was kept."""
    history, loss = training["history"], measure == "loss"
    epochs = [epoch["epoch"] for epoch in history]
    values = [epoch["loss"] if loss else epoch["dev_accuracy"] for epoch in history]
    line = {"color": theme.NEGATIVE if loss else theme.POSITIVE, "width": 3}
    figure = go.Figure(go.Scatter(x=epochs, y=values, mode="lines+markers", line=line))
    if training["kept_epoch"] in epochs:
        figure.add_vline(training["kept_epoch"], line=DOTTED, annotation_text="kept")
        figure.update_annotations(xanchor="center", yanchor="bottom")
    return figure.update_layout(
        xaxis={"title": "Epoch", "dtick": len(epochs) // 12 + 1},
        yaxis={"title": "Training loss"} if loss else PERCENT | {"title": "Dev accuracy"},
        height=360,
    )


def calibration(scores: Scores) -> go.Figure:
    """Accuracy against confidence. A model that knows how sure it is stays on the diagonal."""
    bins = scores["calibration"]["bins"]
    figure = go.Figure(_with_intervals([band["confidence"] for band in bins], bins))
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line=DOTTED, layer="below")
    return figure.update_layout(
        xaxis=PERCENT | {"title": "How sure it was", "range": [0, 1.02]},
        yaxis=PERCENT | {"title": "How often it was right", "range": [0, 1.03]},
        height=380,
    )


def by_length(scores: Scores) -> go.Figure:
    ends = dict(zip(LENGTH_EDGES, LENGTH_EDGES[1:], strict=False))
    starts = [band["from"] for band in scores["by_length"]]
    names = [f"{start}–{ends[start] - 1}" if start in ends else f"{start}+" for start in starts]
    return go.Figure(_with_intervals(names, scores["by_length"])).update_layout(
        xaxis={"title": "Characters in the text", "type": "category"},
        yaxis=PERCENT | {"title": "Accuracy", "range": [0, 1.03]},
        height=380,
    )


def named_rows(names: list[str], most: int = 22) -> dict[str, Any]:
    """An axis for rows 0, 1, 2 from the top. Names such as "1" or "2020-01" stay names."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [theme.short(name, most) for name in names],
        "range": [len(names) - 0.5, -0.5],
    }


def _with_intervals(x: list[Any], bands: list[ConfidenceBin] | list[LengthBin]) -> go.Scatter:
    ends = [wilson(round(band["accuracy"] * band["rows"]), band["rows"]) for band in bands]
    values = [band["accuracy"] for band in bands]
    return go.Scatter(
        x=x,
        y=values,
        error_y={
            "array": [high - value for value, (_, high) in zip(values, ends, strict=True)],
            "arrayminus": [value - low for value, (low, _) in zip(values, ends, strict=True)],
            "width": 0,
        },
        mode="lines+markers",
        marker={"size": 10, "color": theme.POSITIVE},
        customdata=[band["rows"] for band in bands],
        hovertemplate="%{y:.1%} of %{customdata:,} texts<extra></extra>",
    )
