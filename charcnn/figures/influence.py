"""What an answer rests on: the examples that it leans on, and what pretraining has added."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from charcnn.figures.saliency import escape
from charcnn.figures.theme import DOTTED, LEGEND, PERCENT

SHOWN = 3
MIN_SHARE = 0.2  # of the largest shift; less than this is not worth a mention


def leans_on(texts: Sequence[str], labels: Sequence[str], shifts: np.ndarray) -> str:
    """The rows without which the log-odds would fall most. Those after `texts` are class names.

    A style also lights each of these examples up where the page lists it.
    """
    shares = shifts / max(shifts.max(), 1e-6)
    best = [i for i in np.argsort(-shares)[:SHOWN] if shares[i] >= MIN_SHARE]
    items = "".join(
        f'<li style="--lean:{shares[i]:.2f}" '
        f'title="Without it, the log-odds would fall by about {shifts[i]:.2f}">'
        f"<bdi>{escape(texts[i]) if i < len(texts) else '<i>The name of the class</i>'}</bdi> "
        f"<small>{escape(labels[i])}</small></li>"
        for i in best
    )
    lit = "".join(f'[data-example="{i}"]{{--lean:{shares[i]:.2f}}}' for i in best)
    return (
        '<div class="cc-leans" data-testid="leans-on"><div class="cc-label">It leans on</div>'
        f"<ol>{items}</ol><style>{lit}</style></div>"
    )


def word_probabilities(
    sentence: str, words: Sequence[str], label: str, shares: Mapping[str, Sequence[float]]
) -> go.Figure:
    """For each model, the probability of `label` with each word in the sentence's gap."""
    figure = go.Figure()
    for name, values in shares.items():
        figure.add_scatter(x=values, y=words, name=name, mode="markers", marker_size=14)
    figure.add_vline(0.5, line=DOTTED)
    return figure.update_layout(
        xaxis=PERCENT | {"title": f"Probability of {label}", "hoverformat": ".0%"},
        yaxis={"title": sentence, "autorange": "reversed"},
        legend=LEGEND,
        height=380,
    )
