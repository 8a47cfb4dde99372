"""A job's live loss and dev accuracy, with earlier runs laid over them, and its kernels."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from charcnn.analysis.first_layer import FirstLayer
from charcnn.figures import theme
from charcnn.figures.wall import wall
from charcnn.models.presets import preset
from charcnn.training.jobs import Job


def race(runs: dict[str, dict[str, Any]]) -> go.Figure:
    """Each run has a "history" by epoch, and may have a finer "curve" of [epoch, loss]."""
    figure = make_subplots(
        cols=2, horizontal_spacing=0.06, subplot_titles=["Training loss", "Dev accuracy"]
    )
    for i, (name, run) in enumerate(runs.items()):
        colour, history = theme.SERIES[i % len(theme.SERIES)], run["history"]
        line = {"name": theme.plain(name), "legendgroup": str(i), "line": {"color": colour}}
        curve = run.get("curve") or [[epoch["epoch"], epoch["loss"]] for epoch in history]
        x, y = [point[0] for point in curve], [point[1] for point in curve]
        mode = "lines" if len(curve) > 1 else "markers"
        figure.add_scatter(x=x, y=y, mode=mode, showlegend=True, col=1, row=1, **line)
        x, y = [epoch["epoch"] for epoch in history], [epoch["dev_accuracy"] for epoch in history]
        figure.add_scatter(x=x, y=y, mode="lines+markers", showlegend=False, col=2, row=1, **line)
    figure.update_xaxes(title="epoch", rangemode="tozero")
    figure.update_yaxes(rangemode="tozero", col=1).update_yaxes(
        tickformat=".1~%", side="right", col=2
    )
    levels = {epoch["dev_accuracy"] for run in runs.values() for epoch in run["history"]}
    if len(levels) < 2:  # Plotly's own range would pass 100%
        figure.update_yaxes(range=[0, 1.04], col=2)
    if not levels:
        figure.update_xaxes(range=[0, 1], col=2)
    return _dressed(figure.update_layout(height=300, legend={"orientation": "h", "y": -0.28}))


def kernels(job: Job | None) -> go.Figure | None:
    if job is None:
        return None
    try:
        figure = wall(FirstLayer(np.load(job.kernels), []), columns=4, height=260)
    except OSError:  # it has none, or none yet
        return None
    words = "Some first-layer kernels: they start as noise"
    if preset(job.run.arch).encoder:  # its units are not single characters
        words = (
            "Some kernels, on n-gram codes: no letters show here.<br>"
            "Afterwards, the Kernels page says what each finds."
        )
    title = {"text": words, "font_size": 13, "x": 0.5, "y": 0.94}
    return _dressed(figure.update_layout(title=title, margin_t=44))


def _dressed(figure: go.Figure) -> go.Figure:
    """Streamlit gives a figure its background and lettering. Here they must suit both themes."""
    clear = "rgba(0,0,0,0)"
    return theme.apply(figure).update_layout(
        paper_bgcolor=clear, plot_bgcolor=clear, font_color=theme.GREY
    )
