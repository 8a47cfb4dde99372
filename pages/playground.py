"""Type a text and watch the model read it."""

from functools import partial

import streamlit as st

from charcnn.models import presets
from charcnn.saliency import METHODS
from charcnn.ui.picker import model_picker
from charcnn.ui.server import visitor
from charcnn.ui.server.visitor import Question
from charcnn.ui.textbox import text_box
from charcnn.ui.views import playground
from charcnn.ui.widgets import plain

METHOD_HELP = """**Integrated gradients** fades the text in from blanks and credits each character
along the way. Its scores should add up to the change in the output; the completeness error is
how far they miss.

**Input × gradient** asks what a tiny change to each character would do.

**Occlusion** blanks one character at a time."""

me = visitor.current()
st.title("Watch a network read")
stage = st.container()  # the picture comes first, though it depends on the controls under it

columns = st.columns([5, 5, 4, 4, 4])
with columns[0]:
    model = model_picker()
method = columns[1].selectbox(
    "Method",
    list(METHODS),
    format_func=METHODS.__getitem__,
    help=METHOD_HELP,
    key="method",
    persist_state="session",
)
target = columns[2].selectbox(
    "Explain", model.labels, index=None, placeholder="The prediction", key=f"for {model.name}"
)
rivals = [label for label in model.labels if label != target]
against = columns[3].selectbox(
    "Against", rivals, index=None, placeholder="All the others", key=f"against {model.name}"
)
by_word = columns[4].toggle("Sum by word", key="by_word", persist_state="session")
question = Question(method, target, against, by_word)

trust = st.expander("Can I trust this?", icon=":material/fact_check:", on_change="rerun")
flip = st.expander("Change its mind", icon=":material/edit:", on_change="rerun")

st.download_button(
    "Download this explanation",
    partial(playground.explanation_file, me, model.name, question),
    "explanation.html",
    "text/html",
    on_click="ignore",
    type="tertiary",
    icon=":material/download:",
)

with stage:
    data = model.card["data"]
    st.caption(
        f"**{plain(model.name)}** · {presets.preset(model.card['arch']).title}, trained on "
        f"{plain(data['description'])} ({data['rows']['train']:,} texts). "
        f"Whatever you type, it must pick one of its {len(model.labels)} classes."
    )
    text = text_box(explain=question, rerun=bool(trust.open or flip.open))

if trust.open:
    with trust:
        playground.trust_panel(model, text, question)
if flip.open:
    with flip:
        playground.flip_panel(model, text)
