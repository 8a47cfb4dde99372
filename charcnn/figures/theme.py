"""The colours and the Plotly template that all figures share. They suit light and dark pages."""

import html

import plotly.graph_objects as go

# Blue against orange can be told apart with each common kind of colour blindness.
POSITIVE, NEGATIVE, GREY = "#2f7de1", "#e8790c", "#8a909c"
SERIES = [POSITIVE, NEGATIVE, "#12a383", "#c96aa8", "#56b4e9", "#c9a800", "#8866d8", GREY]
# Both scales are see-through at zero, so that zero has the colour of the page.
SEQUENTIAL = [(0, "rgba(47,125,225,0.04)"), (1, "rgba(47,125,225,1)")]
DIVERGING = [
    (0, "rgba(232,121,12,1)"),
    (0.5, "rgba(232,121,12,0)"),
    (0.5, "rgba(47,125,225,0)"),
    (1, "rgba(47,125,225,1)"),
]


def plain(text: str) -> str:
    """Text that Plotly shows as typed, in a title, a tick, a legend or hover text."""
    escaped = html.escape(text, quote=False)
    return escaped.replace("$", "&#36;").replace("%{", "%&#123;")  # else LaTeX, or a template


def apply(figure: go.Figure, large: bool = False) -> go.Figure:
    """Give a figure the theme. Whatever the figure has set for itself stays as it is."""
    axis = {"automargin": True, "zeroline": False, "gridcolor": "rgba(138,144,156,0.2)"}
    figure.layout.template = {
        "layout": {
            "colorscale": {"sequential": SEQUENTIAL, "diverging": DIVERGING},
            "xaxis": axis,
            "yaxis": axis,
        }
    }
    # Streamlit lays its own theme over a template, so the rest is set on the figure itself.
    size = 19 if large else 13
    lettering = {"tickfont": {"size": size}, "title": {"font": {"size": size}}}
    own = {key: value for key, value in figure.layout.to_plotly_json().items() if _themed(key)}
    figure.update_layout(
        colorway=SERIES,
        font_size=size,
        legend_font_size=size,
        hoverlabel_font_size=size,
        margin={"l": 8, "r": 8, "t": 36, "b": 8},
    )
    return figure.update_xaxes(lettering).update_yaxes(lettering).update_layout(own)


def _themed(key: str) -> bool:
    return key.startswith(("xaxis", "yaxis", "colorway", "font", "legend", "hoverlabel", "margin"))
