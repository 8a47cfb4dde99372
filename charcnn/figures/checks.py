"""Pictures for the Playground's two checks: the blanking curve, and edits that flip a label."""

import plotly.graph_objects as go

from charcnn.analysis.flip import Flip
from charcnn.analysis.sanity_checks import Blanking
from charcnn.figures import theme
from charcnn.figures.saliency import escape


def blanking_curve(curve: Blanking) -> go.Figure:
    lines = [
        ("Top characters first", curve.top_first, {"color": theme.POSITIVE, "width": 3}),
        ("Random characters", curve.at_random, {"color": theme.GREY, "dash": "dash"}),
    ]
    return go.Figure(
        [
            go.Scatter(x=curve.counts, y=shares, name=name, line=line)
            for name, shares, line in lines
        ],
        layout={
            "height": 320,
            "hovermode": "x unified",
            "legend": theme.LEGEND,
            "xaxis": {"title": {"text": "Characters replaced by spaces"}},
            "yaxis": {
                "title": {"text": f"Probability of {theme.plain(curve.label)}"},
                "range": [0, 1.03],
                "tickformat": ".0%",
            },
        },
    )


def edited_text(flip: Flip) -> str:
    """The text as HTML, with what was taken out struck through and what was put in marked."""
    parts = []
    for i, old in enumerate(flip.characters):
        new = flip.edits.get(i, old)
        if new.startswith(old):
            shown, added = escape(old), new.removeprefix(old)
        else:
            shown, added = f"<del>{escape(old)}</del>", new
        parts.append(shown + (f"<ins>{escape(added)}</ins>" if added else ""))
    return f'<div class="cc-text cc-edits" dir="auto">{"".join(parts)}</div>'
