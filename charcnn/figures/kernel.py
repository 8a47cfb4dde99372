"""One kernel up close, and the paper's remark about all of them."""

import base64

import numpy as np
import plotly.graph_objects as go

from charcnn.analysis.first_layer import FirstLayer, Remark
from charcnn.analysis.kernels import Match, Trace
from charcnn.analysis.votes import Votes
from charcnn.figures import theme
from charcnn.figures.saliency import escape
from charcnn.figures.wall import BLACK_TO_WHITE, MONOSPACE
from charcnn.text.pinyin import HANZI

WANTED, AVOIDED = 4, 2  # symbols at each position of a logo
POSITIONS = 120  # of a long text are drawn
MOST_CLASSES = 6
_FIXED = {"fixedrange": True, "showgrid": False}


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
        xgap=1,
        ygap=1,
        text=[names] * len(weights),
        hovertemplate="%{text} at position %{y}: %{z:+.3f}<extra></extra>",
    )
    figure = go.Figure(cells, {"height": 60 + 20 * len(weights), "margin": {"t": 8}})
    upright = all(len(symbol) == 1 for symbol in layer.symbols)
    figure.update_xaxes(_FIXED | _ticks(names), side="top", tickangle=0 if upright else -90)
    return figure.update_yaxes(_FIXED, autorange="reversed", dtick=1, title="Position")


def logo(layer: FirstLayer, kernel: int, common: np.ndarray) -> go.Figure:
    """At each position, the `common` symbols of greatest weight, each as tall as its weight."""
    weights, glyphs = layer.kernel(kernel) * common, []
    for position, row in enumerate(weights, 1):
        ranked = np.argsort(row)
        wanted = [i for i in ranked[-WANTED:] if row[i] > 0]
        avoided = [i for i in ranked[:AVOIDED][::-1] if row[i] < 0]
        for stack in wanted, avoided:
            for i, base in zip(stack, np.cumsum(row[stack]) - row[stack], strict=True):
                glyphs.append((layer.symbols[i], position, float(base), float(row[i])))
    bars = go.Bar(
        x=[position for _, position, _, _ in glyphs],
        base=[base for _, _, base, _ in glyphs],
        y=[weight for *_, weight in glyphs],
        hovertext=[f"{theme.plain(symbol)} {weight:+.2f}" for symbol, *_, weight in glyphs],
        hoverinfo="text",
        marker_color="rgba(138,144,156,0.06)",
    )
    layout = {"images": [_glyph(*glyph) for glyph in glyphs], "height": 230, "margin": {"t": 4}}
    spare = max(7 - len(weights), 0) / 2  # so that a narrow kernel's letters keep their shape
    xaxis = {"range": [0.5 - spare, len(weights) + 0.5 + spare]}
    xaxis["tickvals"] = list(range(1, len(weights) + 1))
    figure = go.Figure(bars, layout).update_xaxes(_FIXED | xaxis)
    return figure.update_yaxes(_FIXED, zeroline=True, zerolinecolor=theme.GREY, title="Weight")


def classes(labels: list[str], gains: np.ndarray) -> go.Figure:
    """The classes that gain or lose most."""
    shown = sorted(np.argsort(-np.abs(gains))[:MOST_CLASSES], key=lambda i: gains[i])
    bars = go.Bar(
        x=gains[shown],
        orientation="h",
        marker_color=[theme.POSITIVE if gains[i] > 0 else theme.NEGATIVE for i in shown],
        hovertemplate="%{x:+.3f}<extra></extra>",
    )
    figure = go.Figure(bars, {"height": 70 + 28 * len(shown), "margin": {"t": 4}})
    figure.update_xaxes(_FIXED, zeroline=True, zerolinecolor=theme.GREY, title="Logit that it adds")
    return figure.update_yaxes(_FIXED | _ticks([theme.plain(labels[i][:24]) for i in shown]))


def along(trace: Trace, position: int) -> go.Figure:
    """The response at each position, with the kernel's window shaded at one of them."""
    start = max(min(position - POSITIONS // 2, len(trace.names) - POSITIONS), 0)
    response = trace.response[start : start + POSITIONS]
    x = list(range(start, start + len(response)))
    colours = [theme.POSITIVE if value > 0 else "rgba(138,144,156,0.45)" for value in response]
    colours[position - start] = theme.NEGATIVE
    bars = go.Bar(x=x, y=response, marker_color=colours, unselected_marker_opacity=1)
    bars.update(customdata=x, hovertemplate="%{y:+.2f}<extra></extra>")
    window = trace.windows[position][trace.windows[position] >= 0]
    shade = {"type": "rect", "x0": window[0] - 0.5, "x1": window[-1] + 0.5, "layer": "below"}
    shade |= {"yref": "paper", "y0": 0, "y1": 1, "fillcolor": "rgba(232,121,12,0.16)"}
    layout = {"height": 210, "margin": {"t": 4}, "hovermode": "x", "bargap": 0.15}
    figure = go.Figure(bars, layout | {"shapes": [shade | {"line": {"width": 0}}]})
    names = [theme.plain(_initial(trace, i)) for i in x]
    figure.update_xaxes(_FIXED | _ticks(names, start), showspikes=False)
    return figure.update_yaxes(fixedrange=True, title="Response")


def written_sum(trace: Trace, position: int) -> str:
    """HTML: each term under its character, then the bias and the total."""
    names = [visible(trace.names[i]) if i >= 0 else "∅" for i in trace.windows[position]]
    terms = [*zip(names, trace.terms[position], strict=True), ("bias", trace.bias)]
    tiles = "".join(_term(name, value) for name, value in terms)
    total = _term("response", trace.response[position])
    return f'<div class="cc-sum" data-testid="sum">{tiles}<em>=</em>{total}</div>'


def matches(found: list[Match]) -> str:
    """HTML: each n-gram in its context, lined up as in a concordance."""
    rows = "".join(
        f"<span><bdi>{escape(m.before)}</bdi></span><mark>{escape(m.text)}</mark>"
        f"<span>{escape(m.after)}</span><small>{m.response:+.1f}</small>"
        for m in found
    )
    return f'<div class="cc-matches" data-testid="matches">{rows.replace("&#10;", "↵")}</div>'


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
        traces += [bars.update(name=""), words.update(textfont_family=MONOSPACE)]
    figure = go.Figure(traces, {"height": 380, "showlegend": False, "barmode": "overlay"})
    titles = [f"<b>{theme.plain(label[:24])}</b>" for label in labels]
    ticks = {"tickvals": np.arange(len(labels)) + 0.4, "ticktext": titles, "side": "top"}
    figure.update_xaxes(_FIXED | ticks, range=[0, len(labels)])
    return figure.update_yaxes(_FIXED, visible=False, autorange="reversed")


def remark(found: Remark) -> go.Figure:
    """Each character's weight, against how often it occurs if that is known."""
    x = np.arange(len(found.symbols)) if found.counts is None else found.counts.clip(min=1)
    names = np.array([theme.plain(symbol) for symbol in found.symbols])
    figure = go.Figure(layout={"height": 340, "legend": {"orientation": "h", "y": 1.12}})
    groups = ("Letters", found.letter, theme.POSITIVE), ("Others", ~found.letter, theme.NEGATIVE)
    for name, which, colour in groups:
        figure.add_scatter(
            x=x[which],
            y=found.weight[which],
            text=names[which],
            name=name,
            mode="markers+text",
            marker={"color": colour, "size": 18, "opacity": 0.3},
            textfont_family=MONOSPACE,
            hovertemplate="%{text}: %{y:.3f}<extra></extra>",
        )
    if found.counts is None:
        figure.update_xaxes(visible=False)
    else:
        figure.update_xaxes(type="log", dtick=1, title="Occurrences in the training text")
    return figure.update_yaxes(title="Root mean square weight")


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


def _glyph(symbol: str, position: int, base: float, weight: float) -> dict:
    """Plotly cannot stretch text, but it can stretch a picture of it."""
    short, hanging = symbol in set("acegmnopqrsuvwxyz"), symbol in set("gjpqy,;␣")
    top, bottom = -58 if short else -78, 23 if hanging else 3  # of the ink, in a font of size 100
    colour = theme.POSITIVE if weight > 0 else theme.NEGATIVE
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 {top} 60 {bottom - top}" '
        f'preserveAspectRatio="none"><text font-family="monospace" font-weight="bold" '
        f'font-size="100" textLength="60" lengthAdjust="spacingAndGlyphs" fill="{colour}">'
        f"{escape(symbol if symbol.isprintable() else '?')}</text></svg>"
    )
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    place = {"x": position - 0.4, "y": max(base, base + weight), "sizex": 0.8, "sizey": abs(weight)}
    return {"source": source, "xref": "x", "yref": "y", "sizing": "stretch", **place}
