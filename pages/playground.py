"""Type a text and watch the model read it."""

import streamlit as st

from charcnn.ui.picker import model_picker
from charcnn.ui.textbox import text_box
from charcnn.ui.visitor import Question

st.title("Watch a network read")
model = model_picker()
text_box(explain=Question(), rerun=False)
