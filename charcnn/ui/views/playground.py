"""The Playground's two panels: "Can I trust this?" and "Change its mind"."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import streamlit as st

from charcnn.analysis import flip, sanity_checks
from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.figures import checks, saliency
from charcnn.figures.prediction import percent
from charcnn.saliency import METHODS, Explanation
from charcnn.ui.server import lanes, visitor
from charcnn.ui.server.visitor import Question
from charcnn.ui.widgets import plain, show

T = TypeVar("T")


def trust_panel(model: Classifier, text: str, ask: Question) -> None:
    found = _in_turn(sanity_checks.check, model, text, ask.method, ask.target, ask.against)
    if found is None:
        return
    shown = found.maps[ask.method]
    st.markdown("**Do the methods agree?** Trust most what all three point at.")
    for column, (method, why) in zip(st.columns(len(METHODS)), found.maps.items(), strict=True):
        with column:
            _small_map(METHODS[method], why, shown, ask.by_word)
    left, right = st.columns([2, 1])
    with left:
        st.markdown(
            "**Do the top characters matter?** If so, the probability falls sooner without them "
            f"than without random ones (the mean of {sanity_checks.DRAWS} draws)."
        )
        show(checks.blanking_curve(found.blanking), "blanking")
    with right:
        st.markdown(
            "**Does the map depend on learning?** A network that has learnt nothing draws one "
            "too. It should look unlike the real one."
        )
        _small_map("Random weights", found.untrained, shown, ask.by_word)


def flip_panel(model: Classifier, text: str) -> None:
    found = _in_turn(flip.flip, model, text)
    if found is None:
        return
    before, after = plain(found.before), plain(found.after)
    start, end = (plain(percent(share)) for share in found.confidence)
    edits = "1 edit" if len(found.edits) == 1 else f"{len(found.edits)} edits"
    if found.after == found.before:
        st.markdown(f"It holds: after the most harmful {edits} found, it still says **{before}**.")
    else:
        st.markdown(f"With {edits}, **{before}** becomes **{after}**.")
    st.html(f'<div class="cc">{checks.edited_text(found)}</div>')
    st.caption(f"The probability of {before} goes from {start} to {end}. Would you be fooled?")
    st.button("Use this text", on_click=visitor.current().set_text, args=[found.text])


def _small_map(title: str, why: Explanation, shown: Explanation, by_word: bool) -> None:
    agreement = sanity_checks.agreement(why, shown)
    note = "" if agreement is None else f"Correlation with the map above: {agreement:.2f}"
    st.html(
        f'<div class="cc cc-small"><div class="cc-label">{title}</div>'
        f"{saliency.text(why, by_word, name='check')}"
        f'<div class="cc-method">{"The map above" if why is shown else note}</div></div>'
    )


def _in_turn(work: Callable[..., T], *args: Any) -> T | None:
    """Do slow work in the slow lane. A visitor's newer request replaces one that still waits."""
    key = f"job {work.__name__}"
    asked, job = st.session_state.get(key, (None, None))
    if asked != args:
        if job:
            job.cancel()
        job = lanes.SLOW.submit(work, *args)
        st.session_state[key] = args, job
    try:
        with st.spinner("Working…"):
            return job.result()
    except UserError as error:
        st.info(plain(str(error)))
    except CancelledError:
        st.stop()  # a newer run of the page has taken over
    return None
