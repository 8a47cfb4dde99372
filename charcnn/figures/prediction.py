"""A prediction as HTML: the class probabilities beside the saliency."""

from collections.abc import Sequence

import numpy as np

from charcnn.figures import saliency
from charcnn.figures.saliency import escape
from charcnn.saliency import Explanation

SHOWN = 6  # with more classes than this, the unlikely ones share a bar


def panel(why: Explanation, by_word: bool = False, offers: Sequence[str] = ()) -> str:
    """The whole answer. `offers` names other models, each of which gets a button."""
    footnote = f'<div class="cc-method">{saliency.method(why)}</div>' if why.label else ""
    return (
        f'<div class="cc">{warning(why, offers)}<div class="cc-panel">'
        f'<div class="cc-why"><div class="cc-label">{escape(saliency.heading(why))}</div>'
        f"{saliency.text(why, by_word)}{saliency.legend(why, by_word)}{footnote}</div>"
        f"{probabilities(why)}</div></div>"
    )


def probabilities(why: Explanation) -> str:
    """The predicted class and a bar for each class. A few classes keep their order as you type."""
    verdict, bars = "No prediction", []
    if why.prediction is not None:
        verdict, shares = why.prediction, list(why.probabilities.items())
        if len(shares) > SHOWN:
            shares.sort(key=lambda pair: -pair[1])
            rest = shares[SHOWN - 1 :]
            shares[SHOWN - 1 :] = [(f"{len(rest)} others", sum(share for _, share in rest))]
        bars = [_bar(label, share, label == verdict) for label, share in shares]
    answer = f'<span data-testid="prediction">{escape(verdict)}</span>'
    unsure = saliency.is_unsure(why)  # both ways take two lines, so nothing jumps as you type
    title, answer = (f"It leans to {answer}", "Not sure") if unsure else ("Prediction", answer)
    return (
        f'<div class="cc-what"><div class="cc-label">{title}</div>'
        f'<div class="cc-verdict">{answer}</div>{"".join(bars)}</div>'
    )


def moved(labels: Sequence[str], before: np.ndarray, after: np.ndarray, off: int) -> str:
    """The likeliest classes with some kernels off, and where each stood with all of them on."""
    likeliest = np.sort(np.argsort(-np.maximum(before, after))[:4])
    bars = "".join(
        _bar(labels[i], after[i], i == after.argmax(), before[i] if off else None)
        for i in likeliest
    )
    title = f"With {off} kernel{'s' * (off > 1)} off" if off else "Prediction"
    return f'<div class="cc" data-testid="moved"><div class="cc-label">{title}</div>{bars}</div>'


def notice(message: str, offers: Sequence[str] = ()) -> str:
    buttons = "".join(
        f'<button data-model="{escape(name)}">Switch to {escape(name)}</button>' for name in offers
    )
    return f'<div class="cc-notice" role="status"><span>{escape(message)}</span>{buttons}</div>'


def percent(share: float) -> str:
    """A probability that never rounds to certainty."""
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


def warning(why: Explanation, offers: Sequence[str] = ()) -> str:
    """A notice if the text gets no label, or if its label rests on a small part of it."""
    if why.note and why.text.strip():  # an empty box is nobody's mistake
        return notice(why.note, offers)
    unseen = saliency.unseen_share(why)
    if unseen <= 0.5:
        return ""
    cut = why.visibility.count("cut") > why.visibility.count("unknown")
    cause = "the text is longer than it reads" if cut else "that part is outside its vocabulary"
    message = f"The model cannot see {percent(unseen)} of this text: {cause}."
    return notice(f"{message} Its answer rests on what is left.", () if cut else offers)


def _bar(label: str, share: float, chosen: bool, before: float | None = None) -> str:
    figure = percent(share) if before is None else f"{percent(before)} → {percent(share)}"
    return (
        f'<div class="cc-bar{" cc-chosen" if chosen else ""}" style="--p:{share:.4f}" '
        f'title="{share:.2%}"><bdi>{escape(label)}</bdi><b>{escape(figure)}</b></div>'
    )


def document(why: Explanation, by_word: bool = False, model: str = "") -> str:
    """One HTML file that needs nothing else. It styles only itself, so a notebook can show it."""
    credit = f'<p class="cc-method">The model is {escape(model)}.</p>' if model else ""
    return (
        '<!doctype html>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(saliency.heading(why))}</title>\n<style>{saliency.styles()}</style>\n"
        f'<div class="cc-document">{panel(why, by_word)}{credit}</div>\n'
    )
