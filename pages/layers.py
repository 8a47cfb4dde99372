"""The text flowing through the network, and what each unit can see and responds to."""

import streamlit as st

from charcnn.analysis import layers
from charcnn.figures import layers as figures
from charcnn.ui.picker import model_picker
from charcnn.ui.textbox import text_box
from charcnn.ui.views import layers as views
from charcnn.ui.views import waiting
from charcnn.ui.widgets import beside, show

st.title("Layer by layer")
picture, side = beside(
    "Each band is a **layer**, a stage that works on the one above, and each speck is one of its "
    "**units**: blue above zero, orange below. Click lower and lower, and see letters become words."
)
with side:
    model = model_picker()
with picture:
    typed = text_box(show_examples=False)
    text = typed[: layers.MAX_LENGTH]
    if len(typed) > len(text):
        st.caption(f"The network is given the first {len(text)} characters, to fit the picture.")
    stages = layers.flow(model, text) if waiting.can_read(model, text) else []
    if stages:
        layer, frame = views.flow(model, stages, text)
    elif not text.strip():
        st.info("Type a text to send it through the network.")

if stages:
    with st.expander("Shapes and parameters"):
        views.shapes(stages)
with st.expander("How far a unit can see"):
    st.caption(
        "Pooling keeps the greatest of a few neighbours, and widens the Small ConvNet's view in "
        "jumps. Dilation leaves gaps in a kernel, and doubles the view with every layer. An RNN "
        "reads a character at each step and needs no depth, though early ones may have faded."
    )
    show(figures.growth(layers.growth()), "receptive-fields", key="growth")
if stages:
    with side:  # last, since the first search of a model's texts takes a moment
        views.unit(model, stages, text, layer, frame)
