"""The colours and the Plotly template that all figures share. They suit light and dark pages."""

import html

import plotly.graph_objects as go

# Blue against orange can be told apart with each common kind of colour blindness.
POSITIVE, NEGATIVE, GREY = "#2f7de1", "#e8790c", "#8a909c"
SERIES = [POSITIVE, NEGATIVE, "#12a383", "#c96aa8", "#56b4e9", "#c9a800", "#8866d8", GREY]
# It is see-through at zero, so that zero has the colour of the page.
DIVERGING = [
    (0, "rgba(232,121,12,1)"),
    (0.5, "rgba(232,121,12,0)"),
    (0.5, "rgba(47,125,225,0)"),
    (1, "rgba(47,125,225,1)"),
]
CLEAR = "rgba(0,0,0,0)"
MONOSPACE = "Source Code Pro, Menlo, Consolas, monospace"
# Parts of layouts and traces.
FIXED = {"fixedrange": True, "showgrid": False}
PERCENT = {"tickformat": ".0%", "hoverformat": ".1%"}
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
DOTTED = {"color": GREY, "dash": "dot", "width": 2}
# A see-through bar that takes clicks. Plotly would give its hover label no colour either.
TARGET = {
    "hoverinfo": "text",
    "hoverlabel": {"bgcolor": "#2a3140", "font": {"color": "#fff"}},
    "marker": {"color": CLEAR, "line": {"width": 0}},
    "unselected": {"marker": {"opacity": 1}},
}
# Text over such bars. Unless it has a colour for being selected, a click on a bar would fade it.
WRITING = {"mode": "text", "hoverinfo": "skip", "selected": {"textfont": {"color": GREY}}}
_AXIS = {
    "automargin": True,
    "zeroline": False,
    "gridcolor": "rgba(138,144,156,0.2)",
    "ticklabeloverflow": "allow",  # or the browser lays the page out again for every label
}
_TEMPLATE = {"layout": {"xaxis": _AXIS, "yaxis": _AXIS}}


def plain(text: str) -> str:
    """Text that Plotly shows as typed, in a title, a tick, a legend or hover text."""
    escaped = html.escape(text, quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "%&#123;")  # else LaTeX, or a template


def short(name: str, most: int = 22) -> str:
    """Like `plain`, for a name that must not be longer than this."""
    return plain(name if len(name) <= most else name[: most - 1] + "…")


def apply(figure: go.Figure, large: bool = False) -> go.Figure:
    """Give a figure the theme. Whatever the figure has set for itself stays as it is."""
    layout, size = figure.layout, 19 if large else 13
    layout.template = _TEMPLATE
    # Streamlit lays its own theme over a template, so the rest is set on the figure itself.
    layout.colorway = layout.colorway or SERIES
    fonts = [layout.font, layout.legend.font, layout.hoverlabel.font]
    for axis in (*figure.select_xaxes(), *figure.select_yaxes()):
        fonts += [axis.tickfont, axis.title.font]
    for font in fonts:
        font.size = font.size or size
    for side, pixels in {"l": 8, "r": 8, "t": 36, "b": 8}.items():
        if layout.margin[side] is None:
            layout.margin[side] = pixels
    return figure
