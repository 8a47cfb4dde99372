"""Under the Playground's answer: the training rows, the two checks and the download."""

from functools import partial

import streamlit as st

from charcnn.analysis import flip, occurrences, sanity_checks
from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.figures import checks, prediction, saliency, tables
from charcnn.figures.prediction import percent
from charcnn.saliency import METHODS, Explanation
from charcnn.ui import state
from charcnn.ui.server import access, lanes, visitor
from charcnn.ui.server.visitor import Question, Visitor
from charcnn.ui.views import rows, waiting
from charcnn.ui.widgets import plain, said, show


def sources_panel(model: Classifier) -> None:
    """The training rows that hold a word. Only `access` decides who may see them."""
    word = state.text_input("A word: click one above, or type it", "word").strip()
    if not word:
        return
    try:
        split = rows.predictions(model, "train").split
    except UserError as error:
        st.info(said(error))
        if rows.is_missing(model, "train"):
            rows.offer_download(model.card["data"]["name"])
        return
    (classes,) = waiting.one_by_one([partial(occurrences.find, split, word)], [model], "Searching")
    if classes:
        st.html(tables.occurrences(classes))
        st.caption(f"Among {len(split):,} training rows of its data set, in any letter case.")
    else:
        st.markdown(
            f"None of {len(split):,} training rows holds that word, so the model goes by its "
            "pieces, or by what it knew before."
        )


def trust_panel(model: Classifier, text: str, ask: Question) -> None:
    result = waiting.newest(sanity_checks.check, model, text, ask.method, ask.target, ask.against)
    if result is None:
        return
    shown = result.maps[ask.method]
    st.markdown("**Do the methods agree?** Trust most what all three point at.")
    for column, (method, why) in zip(st.columns(len(METHODS)), result.maps.items(), strict=True):
        with column:
            _small_map(METHODS[method], why, shown, ask.by_word)
    left, right = st.columns([2, 1])
    with left:
        st.markdown(
            "**Do the top characters matter?** If so, the probability falls sooner without them "
            f"than without random ones (the mean of {sanity_checks.DRAWS} draws)."
        )
        show(checks.blanking_curve(result.blanking), "blanking")
    with right:
        st.markdown(
            "**Does the map depend on learning?** A network that has learnt nothing draws one "
            "too. It should look unlike the real one."
        )
        _small_map("Random weights", result.untrained, shown, ask.by_word)


def flip_panel(model: Classifier, text: str) -> None:
    flipped = waiting.newest(flip.flip, model, text)
    if flipped is None:
        return
    before, after = plain(flipped.before), plain(flipped.after)
    start, end = (plain(percent(share)) for share in flipped.confidence)
    edits = "1 edit" if len(flipped.edits) == 1 else f"{len(flipped.edits)} edits"
    if not flipped.edits:
        st.markdown(f"It holds: no edit that was tried makes it less sure of **{before}**.")
        return
    if flipped.after == flipped.before:
        st.markdown(f"It holds: after the most harmful {edits} found, it still says **{before}**.")
    else:
        st.markdown(f"With {edits}, **{before}** becomes **{after}**.")
    st.html(f'<div class="cc">{checks.edited_text(flipped)}</div>')
    st.caption(f"The probability of {before} goes from {start} to {end}. Would you be fooled?")
    st.button("Use this text", on_click=visitor.current().set_text, args=[flipped.text])


def _small_map(title: str, why: Explanation, shown: Explanation, by_word: bool) -> None:
    agreement = sanity_checks.agreement(why, shown)
    note = "" if agreement is None else f"Correlation with the map above: {agreement:.2f}"
    st.html(
        f'<div class="cc cc-small"><div class="cc-label">{title}</div>'
        f"{saliency.text(why, by_word, name='check', fade=False)}"
        f'<div class="cc-method">{"The map above" if why is shown else note}</div></div>'
    )


def explanation_file(me: Visitor, name: str, ask: Question) -> str:
    """Made on the click, from the newest text and with a new check: typing reruns no page."""

    def document(text: str) -> str:
        try:
            why = access.load(me, name).explain(text, ask.method, ask.target, ask.against)
        except UserError as error:
            return prediction.notice(str(error))
        return prediction.document(why, ask.by_word, name)

    text = me.text
    return lanes.submit_turn(lanes.for_text(text), me, partial(document, text)).result()
