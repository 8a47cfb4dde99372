"""The Layers page: the bands, the unit that is clicked, and the table of shapes."""

import streamlit as st

from charcnn.analysis import phrases
from charcnn.analysis.layers import Stage
from charcnn.classifier import Classifier
from charcnn.figures import layers as figures
from charcnn.ui import state
from charcnn.ui.clicks import clickable
from charcnn.ui.server import visitor
from charcnn.ui.views.study import study
from charcnn.ui.widgets import plain


def flow(model: Classifier, stages: list[Stage], text: str) -> tuple[int, int]:
    """Draw the bands, and return the chosen layer and frame."""
    sliding = [i for i, stage in enumerate(stages) if stage.field]
    layer = state.shown("layer", range(len(stages)), min(2, sliding[-1]))
    frame = int(state.shown("place") * len(stages[layer].values))

    def pick(clicked: list[int]) -> None:
        state.choose(layer=clicked[0], place=(clicked[1] + 0.5) / len(stages[clicked[0]].values))

    st.html(figures.lit_text(text, *stages[layer].spans[frame]))
    figure = figures.flow(stages, text, model.labels, (layer, frame), visitor.current().large_type)
    clickable(figure, "layers", "flow", pick)
    return layer, frame


def unit(model: Classifier, stages: list[Stage], text: str, layer: int, frame: int) -> None:
    """The busiest unit at the chosen place, and the phrases that excite it most elsewhere."""
    stage, studied = stages[layer], study(model)
    (start, end), channel = stage.spans[frame], int(stage.values[frame].argmax())
    st.markdown(
        f"**{plain(stage.name)}**: the units here see **{end - start}** of the {len(text)} "
        f"characters. The busiest is number {channel}, at {stage.values[frame, channel]:+.2f}."
    )
    if top := phrases.top(studied.peaks, layer, channel):
        st.caption("It responds most to:")
        st.html(figures.phrases(top))
    else:
        st.caption("It responds to none of the other texts.")
    st.caption(f"Searched in {len(studied.peaks):,} {studied.kind}.")


def shapes(stages: list[Stage]) -> None:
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
    st.caption(
        "A channel is one kernel's row of units, and parameters are the numbers that were learnt. "
        f"Each band shows the {figures.CHANNELS} busiest channels."
    )
