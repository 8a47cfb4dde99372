"""The text flowing through the network, and how much of it each unit can see."""

import numpy as np
import streamlit as st

from charcnn.analysis import layers
from charcnn.figures import layers as figures
from charcnn.ui import state
from charcnn.ui.clicks import clickable
from charcnn.ui.server import visitor
from charcnn.ui.textbox import model_and_text
from charcnn.ui.views import waiting
from charcnn.ui.widgets import notice, plain, show

st.title("Layer by layer")
st.caption(
    "Each band is one layer's output, with positions across and its busiest channels down: blue "
    "above zero, orange below. Click anywhere in a band to light up what the units there can see."
)
model, typed = model_and_text()
text = typed[: layers.MAX_LENGTH]
if len(typed) > len(text):
    st.caption(
        f"The network is given the first {layers.MAX_LENGTH} characters, to fit the picture."
    )

if text.strip() and waiting.classify(model, text)[0] is None:
    notice(waiting.explain(model, text).note or "")
elif text.strip() and (stages := layers.flow(model, text)):
    # The place is kept as a share of the text, so that it stays put while the text changes.
    sliding = [i for i, stage in enumerate(stages) if stage.field]
    layer = state.shown("layer", range(len(stages)), min(2, sliding[-1]))
    stage = stages[layer]
    frame = int(state.shown("place") * len(stage.values))

    def pick(clicked: list[int]) -> None:
        state.choose(layer=clicked[0], place=(clicked[1] + 0.5) / len(stages[clicked[0]].values))

    start, end = stage.spans[frame]
    channel = np.abs(stage.values[frame]).argmax()
    st.html(figures.lit_text(text, start, end))
    st.markdown(
        f"**{plain(stage.name)}**: the units here see **{end - start}** of the {len(text)} "
        f"characters. The busiest is number {channel}, at {stage.values[frame, channel]:+.2f}."
    )
    large = visitor.current().large_type
    clickable(
        figures.flow(stages, text, model.labels, (layer, frame), large), "layers", "flow", pick
    )

    st.header("Shapes and parameters", anchor=False)
    table = [
        {
            "Layer": stage.name,
            "Positions × channels": stage.shape,
            "Positions with padding": f"{stage.padded:,}" if stage.padded else "",
            "Parameters": f"{stage.parameters:,}",
            "Positions seen": f"{stage.field:,}" if stage.field else "all",
            "Above zero": f"{(stage.values > 0).mean():.0%}",
        }
        for stage in stages
    ]
    columns = [name for name in table[0] if any(row[name] for row in table)]
    st.dataframe(table, column_order=columns, height="content")
else:
    st.info("Type a text to send it through the network.")

st.header("How far a unit can see", anchor=False)
st.caption(
    "Pooling widens the Small ConvNet's view in jumps, and dilation doubles it with every layer. "
    "An RNN needs no depth: each step adds a character, though early ones may have faded."
)
show(figures.growth(layers.growth()), "receptive-fields", key="growth")
