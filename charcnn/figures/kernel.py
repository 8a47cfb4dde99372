"""One kernel up close."""

import base64
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from charcnn.analysis.first_layer import FirstLayer
from charcnn.analysis.kernels import Match, Trace
from charcnn.figures import theme
from charcnn.figures.saliency import escape
from charcnn.figures.wall import BLACK_TO_WHITE
from charcnn.text.pinyin import HANZI

WANTED, AVOIDED = 4, 2  # symbols at each position of a logo
SIDE = 1000  # of a logo's picture, in its own units
POSITIONS = 120  # of a long text are drawn
MAX_CLASSES = 6
_ZERO = {"zeroline": True, "zerolinecolor": theme.GREY}


def visible(text: str) -> str:
    return text.replace(" ", "␣").replace("\n", "↵")


def heat_map(layer: FirstLayer, kernel: int) -> go.Figure:
    """A tile of the wall, on the wall's scale, with its labels."""
    weights, limit = layer.kernel(kernel), layer.limit
    names = [theme.plain(symbol) for symbol in layer.symbols]
    cells = go.Heatmap(
        z=weights,
        y0=1,
        zmin=-limit,
        zmax=limit,
        colorscale=BLACK_TO_WHITE,
        showscale=False,
        text=np.tile(names, (len(weights), 1)),
        hovertemplate="%{text} at position %{y}: %{z:+.3f}<extra></extra>",
    )
    upright = all(len(symbol) == 1 for symbol in layer.symbols)
    xaxis = _ticks(names) | {"side": "top", "ticklen": 0, "tickangle": 0 if upright else -90}
    yaxis = {"title": "Position", "range": [len(weights) + 0.5, 0.5], "dtick": 1}
    top = 40 if upright else 72
    return _figure(cells, xaxis, yaxis, top + 12 + 22 * len(weights), t=top, b=8)


def logo(layer: FirstLayer, kernel: int, common: np.ndarray) -> go.Figure:
    """A sequence logo: each position's `common` symbols of greatest weight, as tall as that."""
    weights, glyphs = layer.kernel(kernel) * common, []
    for position, row in enumerate(weights, 1):
        ranked = np.argsort(row)
        wanted = [i for i in ranked[-WANTED:] if row[i] > 0]
        avoided = [i for i in ranked[:AVOIDED][::-1] if row[i] < 0]
        for stack in wanted, avoided:
            for i, base in zip(stack, np.cumsum(row[stack]) - row[stack], strict=True):
                glyphs.append(_Glyph(layer.symbols[i], position, float(base), float(row[i])))
    bars = go.Bar(
        x=[glyph.position for glyph in glyphs],
        base=[glyph.base for glyph in glyphs],
        y=[glyph.weight for glyph in glyphs],
        hovertext=[f"{theme.plain(glyph.symbol)} {glyph.weight:+.2f}" for glyph in glyphs],
        hoverinfo="text",
        marker_color="rgba(138,144,156,0.06)",
    )
    spare = max(7 - len(weights), 0) / 2  # so that a narrow kernel's letters keep their shape
    xaxis = {"range": [0.5 - spare, len(weights) + 0.5 + spare]}
    xaxis["tickvals"] = list(range(1, len(weights) + 1))
    figure = _figure(bars, xaxis, _ZERO | {"title": "Weight"}, 230)
    figure.layout.images = [_stretched(glyphs)] if glyphs else []
    return figure


class _Glyph(NamedTuple):
    symbol: str
    position: int
    base: float
    weight: float  # it reaches from its base to this much above or below

    @property
    def top(self) -> float:
        return max(self.base, self.base + self.weight)


def _stretched(glyphs: list[_Glyph]) -> dict:
    """An image for a figure's layout. It holds them all, since a browser is slow to open many."""
    width, top = max(glyph.position for glyph in glyphs) + 1, max(glyph.top for glyph in glyphs)
    height = top - min(glyph.top - abs(glyph.weight) for glyph in glyphs)
    letters = "".join(_letter(glyph, top, SIDE / width, SIDE / height) for glyph in glyphs)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {SIDE} {SIDE}" '
        f'preserveAspectRatio="none" font-family="monospace" font-weight="bold">{letters}</svg>'
    )
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    place = {"x": 0, "y": top, "sizex": width, "sizey": height}
    return {"source": source, "xref": "x", "yref": "y", "sizing": "stretch", **place}


def _letter(glyph: _Glyph, top: float, across: float, down: float) -> str:
    symbol = glyph.symbol if glyph.symbol.isprintable() else "?"
    short, hanging = symbol in set("acegmnopqrsuvwxyz"), symbol in set("gjpqy,;␣")
    above, below = 58 if short else 78, 23 if hanging else 3  # its ink, in a font of size 100
    colour = theme.POSITIVE if glyph.weight > 0 else theme.NEGATIVE
    return (
        f'<svg x="{(glyph.position - 0.4) * across:.1f}" y="{(top - glyph.top) * down:.1f}" '
        f'width="{0.8 * across:.1f}" height="{abs(glyph.weight) * down:.1f}" '
        f'viewBox="0 -{above} 60 {above + below}" preserveAspectRatio="none">'
        f'<text font-size="100" textLength="60" lengthAdjust="spacingAndGlyphs" fill="{colour}">'
        f"{escape(symbol)}</text></svg>"
    )


def classes(labels: list[str], gains: np.ndarray) -> go.Figure:
    """The classes that gain or lose most."""
    shown = sorted(np.argsort(-np.abs(gains))[:MAX_CLASSES], key=lambda i: gains[i])
    bars = go.Bar(
        x=gains[shown],
        orientation="h",
        marker_color=[theme.POSITIVE if gains[i] > 0 else theme.NEGATIVE for i in shown],
        hovertemplate="%{x:+.3f}<extra></extra>",
    )
    xaxis = _ZERO | {"title": "Score (logit) that it adds"}
    yaxis = _ticks([theme.short(labels[i]) for i in shown]) | {"automargin": True}
    return _figure(bars, xaxis, yaxis, 74 + 28 * len(shown), b=68)


def along(trace: Trace, position: int) -> go.Figure:
    """The response at each position, with the kernel's window shaded at one of them."""
    start = max(min(position - POSITIONS // 2, len(trace.names) - POSITIONS), 0)
    response = trace.response[start : start + POSITIONS]
    x = list(range(start, start + len(response)))
    colours = [theme.POSITIVE if value > 0 else "rgba(138,144,156,0.45)" for value in response]
    colours[position - start] = theme.NEGATIVE
    bars = go.Bar(
        x=x,
        y=response,
        customdata=x,
        marker={"color": np.array(colours)},
        unselected={"marker": {"opacity": 1}},
        hovertemplate="%{y:+.2f}<extra></extra>",
    )
    window = trace.windows[position][trace.windows[position] >= 0]
    shade = {"type": "rect", "x0": window[0] - 0.5, "x1": window[-1] + 0.5, "layer": "below"}
    shade |= {"yref": "paper", "y0": 0, "y1": 1, "fillcolor": "rgba(232,121,12,0.16)"}
    xaxis = _ticks([theme.plain(_initial(trace, i)) for i in x], start) | {"showspikes": False}
    figure = _figure(bars, xaxis, {"title": "Response", "showgrid": True}, 210)
    figure.layout.shapes = [shade | {"line": {"width": 0}}]
    figure.layout.hovermode, figure.layout.bargap = "x", 0.15
    return figure


def written_sum(trace: Trace, position: int) -> str:
    """HTML: each term under its character, then the bias and the total."""
    names = [visible(trace.names[i]) if i >= 0 else "∅" for i in trace.windows[position]]
    terms = [*zip(names, trace.terms[position], strict=True), ("bias", trace.bias)]
    tiles = "".join(_term(name, value) for name, value in terms)
    total = _term("response", trace.response[position])
    return f'<div class="cc-sum" data-testid="sum">{tiles}<em>=</em>{total}</div>'


def matches(top: list[Match]) -> str:
    """HTML: each n-gram in its context, lined up as in a concordance."""
    rows = "".join(
        f"<span><bdi>{escape(m.before)}</bdi></span><mark>{escape(m.text)}</mark>"
        f"<span>{escape(m.after)}</span><small>{m.response:+.1f}</small>"
        for m in top
    )
    return f'<div class="cc-matches" data-testid="matches">{rows.replace("&#10;", "↵")}</div>'


def _figure(trace: go.Bar | go.Heatmap, x: dict, y: dict, height: int, **margin: int) -> go.Figure:
    """These are drawn at each click. With margins given, Plotly need not measure every label."""
    axis = theme.FIXED | {"automargin": False}
    layout = {"height": height, "margin": {"l": 80, "t": 4, "b": 36} | margin}
    return go.Figure(trace, layout | {"xaxis": axis | x, "yaxis": axis | y})


def _initial(trace: Trace, position: int) -> str:
    """A Hanzi covers several positions of Pinyin or bytes, and is written under the first."""
    initial = trace.initials[position]
    again = position > 0 and trace.initials[position - 1] == initial
    return "" if again and HANZI.match(initial) else initial.replace("␣", " ")


def _ticks(names: list[str], start: int = 0) -> dict:
    places = list(range(start, start + len(names)))
    return {"tickvals": places, "ticktext": names, "tickangle": 0}


def _term(name: str, value: float) -> str:
    side = "cc-plus" if value > 0 else "cc-minus" if value < 0 else ""
    return f'<span class="{side}"><b>{escape(name)}</b>{value + 0:+.2f}</span>'
