"""An explanation as HTML: the text itself, coloured character by character."""

import html
import json
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import regex

from charcnn import paths
from charcnn.saliency import METHODS, Explanation

LONG = 240  # characters; longer texts are drawn smaller
UNSURE, SURE = 0.25, 0.75  # leads; between two classes, these are 62.5% and 87.5%
FAINTEST = 0.2  # of full colour, for the strongest piece of a toss-up
UNSEEN = {
    "blank": "a blank to the model",
    "unknown": "unknown to the model",
    "cut": "cut off, never read",
}
# What a reader takes for one character: a letter with its accents, or a whole emoji. Flags come
# first, since at each of them \X would count back to the start of their run.
_CHARACTER = regex.compile(r"\p{RI}{2}(?=\p{RI})|\X")
# Chinese and Japanese put no spaces between words, so there each sign stands alone.
_WORD = regex.compile(r"(?:(?![\p{Han}\p{Hiragana}])(?=\w|['’]\w)\X)+|" + _CHARACTER.pattern)
_UNWRITABLE = regex.compile("[\0\ud800-\udfff]")  # HTML cannot hold these


@dataclass(frozen=True)
class Piece:
    text: str
    score: float
    state: str  # "seen", or a key of UNSEEN


def escape(text: str) -> str:
    """Text as HTML. Line ends are spelt out, so that no parser tidies them away."""
    escaped = html.escape(_UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", text))
    return escaped.replace("\r", "&#13;").replace("\n", "&#10;")


def pieces(why: Explanation, by_word: bool = False) -> list[Piece]:
    """The text in whole characters or words, each with the sum of its scores."""
    spans, parts = _spans(why, _WORD if by_word else _CHARACTER), []
    for cut, run in groupby(spans, lambda span: set(why.visibility[slice(*span)]) == {"cut"}):
        group = list(run)
        if cut:  # however long it is, what was cut off is one piece
            group = [(group[0][0], group[-1][1])]
        parts += [_piece(why, start, end) for start, end in group]
    return parts


def unseen_share(why: Explanation) -> float:
    """How much of the text, blanks apart, the model could not see."""
    solid = [state for c, state in zip(why.text, why.visibility, strict=True) if not c.isspace()]
    return 1 - solid.count("seen") / len(solid) if solid else 0.0


def lead(why: Explanation) -> float:
    """How far the answer's probability lies from a guess (0) towards certainty (1)."""
    if len(why.probabilities) < 2:
        return 0.0
    guess = 1 / len(why.probabilities)
    return (max(why.probabilities.values()) - guess) / (1 - guess)


def is_unsure(why: Explanation) -> bool:
    return why.prediction is not None and lead(why) < UNSURE


def text(why: Explanation, by_word: bool = False, name: str = "saliency", fade: bool = True) -> str:
    """The coloured text. Put it inside an element of class "cc" on a page that has `styles`."""
    parts = pieces(why, by_word)
    top = _full_colour(why, parts) if fade else _strongest(parts)
    size = "cc-text cc-long" if len(why.text) > LONG else "cc-text"
    return (
        f'<div class="{size}" dir="auto" data-testid="{name}" '
        f'data-scores="{json.dumps(why.scores)}">'
        f"{''.join(_span(part, top) for part in parts)}</div>"
    )


def legend(why: Explanation, by_word: bool = False) -> str:
    """The colour scale with its ends, and a key to each kind of unseen text that occurs."""
    items = []
    if why.label is not None:
        top = _full_colour(why, pieces(why, by_word))
        rival = f"for {why.against}" if why.against is not None else f"against {why.label}"
        items.append(
            f'<span class="cc-scale"><bdi>{escape(rival)}</bdi> <small>−{top:.2g}</small><i></i>'
            f"<small>+{top:.2g}</small> <bdi>for {escape(why.label)}</bdi></span>"
        )
    present = set(why.visibility)
    items += [
        f'<span><span class="cc-key cc-{state}"> </span> {meaning}</span>'
        for state, meaning in UNSEEN.items()
        if state in present
    ]
    return f'<div class="cc-legend">{"".join(items)}</div>'


def heading(why: Explanation) -> str:
    """The question that the colours answer, as plain text."""
    if why.label is None:
        return "What the model was given" if why.text.strip() else "There is no text to read"
    if why.label == why.prediction and not is_unsure(why):
        rival = "" if why.against is None else f" and not {why.against}"
        return f"Why {why.label}{rival}?"
    rival = "" if why.against is None else f" rather than {why.against}"
    return f"What speaks for {why.label}{rival}?"


def method(why: Explanation) -> str:
    """How the scores were found and how far they can be trusted to add up, as plain text."""
    line = f"{METHODS[why.method]}, in log-odds"
    if why.error is not None and why.steps:
        line += f" · completeness error {why.error:.1%} in {why.steps} steps"
    return line


@cache
def styles() -> str:
    return (paths.ASSETS / "web" / "saliency.css").read_text(encoding="utf-8")


def _spans(why: Explanation, pattern: regex.Pattern) -> list[tuple[int, int]]:
    """Where the pieces lie. Only an end of a text is ever cut, and far into that none is sought."""
    length, cut = len(why.text), why.visibility.count("cut")
    before = next((i for i, state in enumerate(why.visibility) if state != "cut"), length)
    start, end = max(before - LONG, 0), min(length - (cut - before) + LONG, length)
    spans = [match.span() for match in pattern.finditer(why.text, start, end)]
    return [(a, b) for a, b in [(0, start), *spans, (end, length)] if a < b]


def _piece(why: Explanation, start: int, end: int) -> Piece:
    states = why.visibility[start:end]
    state = "seen" if "seen" in states else states[0]
    return Piece(why.text[start:end], sum(why.scores[start:end]), state)


def _strongest(parts: list[Piece]) -> float:
    return max((abs(part.score) for part in parts), default=0.0)


def _full_colour(why: Explanation, parts: list[Piece]) -> float:
    """The score that gets full colour: the strongest, unless the evidence as a whole is faint."""
    evidence = sum(abs(score) for score in why.scores)  # in log-odds
    sureness = max(lead(why) / SURE, FAINTEST)
    return _strongest(parts) / min(sureness, evidence, 1) if evidence else 0.0


def _span(part: Piece, top: float) -> str:
    if part.state == "cut" and len(part.text) > LONG:
        look = 'class="cc-cut cc-folded"'  # or it would push the colours out of sight
    elif part.state != "seen":
        look = f'class="cc-{part.state}" data-tip="{UNSEEN[part.state]}"'
    elif part.score == 0:
        look = 'data-tip="0"'
    else:
        side = "cc-for" if part.score > 0 else "cc-against"
        strength = abs(part.score) / top
        look = f'class="{side}" style="--a:{strength:.2f}" data-tip="{part.score:+.3g}"'
    return f"<span {look}>{escape(part.text)}</span>"
