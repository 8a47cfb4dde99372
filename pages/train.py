"""Train a model in the Gradio tab, which is served at /trainer/."""

import streamlit as st

from charcnn.ui.picker import choose_model
from charcnn.ui.views.train import class_panel
from charcnn.ui.widgets import component

st.title("Train")
st.caption(
    "Training shows a network labelled texts again and again, and nudges it after each mistake; "
    "it carries on if you leave this page. The **loss** is how wrong it still is, and the **dev "
    "accuracy** how often it is right on rows that are kept from it."
)

class_panel()
tab = component("trainer", on_model_change=lambda: None)
if tab.model:  # the visitor pressed "Try it"
    choose_model(tab.model)
    st.switch_page("pages/playground.py")
