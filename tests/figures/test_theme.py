import html

import plotly.graph_objects as go

from charcnn.figures import theme


def test_plain_leaves_nothing_for_plotly_to_interpret():
    text = "<!-- <b>x</b> & $a$ %{y}"
    safe = theme.plain(text)
    assert not set("<>${") & set(safe)
    assert html.unescape(safe) == text


def test_the_theme_gives_way_to_a_figures_own_settings():
    figure = go.Figure(layout={"margin": {"t": 90}, "xaxis": {"tickfont": {"size": 7}}})
    layout = theme.apply(figure, large=True).layout
    assert (layout.margin.t, layout.xaxis.tickfont.size) == (90, 7)
    assert layout.font.size > theme.apply(go.Figure()).layout.font.size
