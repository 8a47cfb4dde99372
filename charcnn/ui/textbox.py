"""The text box that pages share. Its keystrokes reach the server through live.py."""

from dataclasses import astuple

import streamlit as st

from charcnn.classifier import Classifier
from charcnn.ui import examples, picker
from charcnn.ui.server import visitor
from charcnn.ui.server.visitor import Question
from charcnn.ui.widgets import component


def text_box(
    show_examples: bool = True, explain: Question | None = None, rerun: bool = True
) -> str:
    """Draw the box, once on a page, and return the visitor's text.

    With `explain`, the prediction and saliency appear under the box on every key, without a
    rerun. With `rerun`, the page runs again whenever the typing pauses.
    """
    me, model = visitor.current(), picker.current_model()
    me.question = explain
    text, revision = me.text, me.revision
    base = st.get_option("server.baseUrlPath").strip("/")
    data = {
        "socket": f"/{base}/live" if base else "/live",
        "ticket": me.ticket,
        "text": text,
        "revision": revision,
        "edit": me.edit,
        "limit": visitor.MAX_TEXT_LENGTH,
        "tooLong": visitor.TOO_LONG,
        "examples": list(examples.for_model(model).items()) if show_examples else [],
        "question": repr((model.name, id(model), astuple(explain))) if explain else None,
        "rerun": rerun,
    }
    component("textbox", data=data, on_paused_change=lambda: None, on_model_change=_switch)
    return text


def model_and_text() -> tuple[Classifier, str]:
    """The picker and the box in one row, for pages that need the room below."""
    left, right = st.columns([1, 3])
    with left:
        model = picker.model_picker()
    with right:
        return model, text_box(show_examples=False)


def _switch() -> None:
    picker.choose_model(str(st.session_state.textbox.model))
