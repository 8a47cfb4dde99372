"""Where a model goes wrong: confusion matrices, the texts behind them, and a card's curves."""

import numpy as np
import streamlit as st

from charcnn.errors import UserError
from charcnn.ui.picker import choose_model, model_picker
from charcnn.ui.server import access, visitor
from charcnn.ui.views import confusions, evaluation, rows, upload
from charcnn.ui.widgets import plain

OFFLINE = "cldr"  # the bundled model whose rows are generated

st.title("Evaluation")
st.caption(
    "Each row is a true class and each column the model's answer, so every orange cell is a "
    "mistake. Click a cell to read its texts, and a text to see what misled the model."
)
me = visitor.current()
recorded = access.recorded(me)
view = st.container(horizontal=True, vertical_alignment="bottom")
with view.container(width=230):
    model = model_picker()
name = None
if recorded:
    name = view.selectbox("Or a recorded run", recorded, index=None, placeholder="None", width=230)
card = recorded[name] if name else model.card
split = view.segmented_control(
    "Rows", ["test", "train"], default="test", required=True, format_func=str.title
)

# The card's figures are drawn before the rows are opened, which takes a second the first time.
opened = st.session_state.setdefault("opened", set())
predictions, problem = None, ""
if name:
    problem = f"The weights of {name} are not here, so its texts cannot be listed."
elif (model.name, split) in opened:
    try:
        predictions = rows.predictions(model, split)
    except UserError as error:
        problem = str(error)
figures = predictions.scores if predictions and predictions.is_done() else card["metrics"][split]
notes = ["A recorded run: its weights are not here."] if name else []
notes += evaluation.about_rows(card, split, predictions)
evaluation.summary(figures, f"{split} rows", *notes)

tabs = ["Confusions", "Classes", "Learning", "Confidence and length", "Your own file"]
matrix, classes, learning, confidence, own = st.tabs(tabs, key="evaluation", bind="query-params")
with own:  # the uploader is always there, or it would forget its file
    if not me.teacher:
        st.info("Only the teacher can upload a file.")
    elif name:
        st.info("A recorded run has no weights to read a file with; clear it to use the model.")
    else:
        file = st.file_uploader("A CSV, Excel, JSON Lines or Parquet table")
        if file is None:
            upload.forget()
        elif own.open:
            upload.own_file(model, file)
if classes.open:
    with classes:
        evaluation.classes(figures)
if learning.open:
    with learning:
        evaluation.learning(card)
if confidence.open:
    with confidence:
        evaluation.confidence(figures)
if matrix.open:
    with matrix:
        key = f"{card['name']}-{split}"
        if predictions:
            confusions.explorer(predictions, split, key, view)
        else:
            with confusions.matrix(np.array(figures["confusion"]), card["labels"], key, view)[1]:
                if not problem:
                    opened.add((model.name, split))
                    st.rerun()
                st.info(f"{plain(problem)} The matrix is the one on its card.")
                if not name and rows.is_missing(model, split):
                    rows.offer_download(card["data"]["name"])
                    offer = f"Or try {plain(OFFLINE)}, whose rows need no download"
                    st.button(offer, on_click=choose_model, args=[OFFLINE])
