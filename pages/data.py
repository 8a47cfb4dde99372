"""What is in a data set before any model sees it."""

import streamlit as st

from charcnn.data import catalogue
from charcnn.ui import state
from charcnn.ui.picker import current_model
from charcnn.ui.server import access, visitor
from charcnn.ui.textbox import text_box
from charcnn.ui.views import data, review, rows
from charcnn.ui.widgets import beside, plain

st.title("Data")
picture, side = beside(
    "A model learns from a **data set**: rows that each hold a text and its label. A score is only "
    "as good as those rows, so an **audit** looks for copies, clashes and lopsided classes."
)
me = visitor.current()
names = [name for name in catalogue.names() if me.teacher or catalogue.find(name)]
ready = [name for name in names if catalogue.is_available(name)]
own = current_model().card["data"]["name"]
name = side.selectbox(
    "Data set",
    list(dict.fromkeys(ready + names)),
    format_func=lambda name: name if name in ready else f"{name} (not here)",
    **state.bind("data_set", names, own if own in ready else [*ready, *names][0]),
)
if entry := catalogue.find(name):
    what = entry.description[0].upper() + entry.description[1:]
    side.caption(plain(f"{what}. Credit: {entry.credit}. Terms: {entry.terms}."))

tabs = ["Audit", "Example rows", "Doubtful labels", "Thesaurus"]
with picture:
    audit_tab, rows_tab, review_tab, thesaurus_tab = state.tabs("data", tabs)
if thesaurus_tab.open:
    with thesaurus_tab:
        data.variants(text_box())
        st.caption(
            "Zhang and LeCun make more training text by swapping a few words for synonyms. The "
            "thesaurus does not know which sense is meant, so some swaps change the meaning."
        )
    st.stop()

with review_tab:  # the uploader stays while other tabs are open, so that it keeps its file
    file = st.file_uploader("Review a labelled table of your own") if me.teacher else None
with next(tab for tab in (audit_tab, rows_tab, review_tab) if tab.open):
    if review_tab.open and file:
        review.of_upload(file)
    elif name not in ready:
        st.info(f"The rows of {plain(name)} are not on this computer.")
        rows.offer_download(name)
    elif not access.may_read(me, name):
        st.info(f"The rows of {plain(name)} are not open to students here; ask the teacher.")
    elif rows_tab.open:
        data.example_rows(name)
    elif review_tab.open:
        review.of_set(name)
    else:
        data.audit_view(name)
