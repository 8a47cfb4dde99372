"""The letters of a sequence logo. Plotly cannot stretch text, but it can stretch a picture."""

import base64
from typing import NamedTuple

from charcnn.figures import theme
from charcnn.figures.saliency import escape

SIDE = 1000  # of the picture, in its own units


class Glyph(NamedTuple):
    symbol: str
    position: int
    base: float
    weight: float  # it reaches from its base to this much above or below

    @property
    def top(self) -> float:
        return max(self.base, self.base + self.weight)


def stretched(glyphs: list[Glyph]) -> dict:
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


def _letter(glyph: Glyph, top: float, across: float, down: float) -> str:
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
