"""Models of one data set against each other: on a text, under typos, and on the test rows."""

from contextlib import suppress

import streamlit as st

from charcnn.analysis.standings import same_data
from charcnn.errors import UserError
from charcnn.ui import state
from charcnn.ui.picker import model_picker, offer_model
from charcnn.ui.server import access, visitor
from charcnn.ui.textbox import text_box
from charcnn.ui.views import compare, typos
from charcnn.ui.widgets import beside

CURVES = 8  # as many as there are colours

st.title("Compare")
picture, side = beside(
    "Two models read the same text, and often for different reasons. Spoil its spelling to see "
    "which of them holds up."
)
me = visitor.current()
cards, _ = access.models(me)
with side:
    model = model_picker()
peers = [card for card in cards.values() if same_data(card, model.card)]
# A model of words comes first, since it differs most from one of characters.
ranked = sorted(peers, key=lambda card: card["arch"] != "bag-of-words")
related = [card["name"] for card in ranked if card["name"] != model.name]
others = [name for name in cards if name not in [model.name, *related]]
name = side.selectbox(
    "Against",
    related + others,
    index=0 if related else None,
    format_func=lambda name: name if name in related else f"{name} (other data)",
    placeholder="No other model has this data set",
    **state.bind("rival", related + others, related[0] if related else None),
)
pair = [model, access.load(me, name)] if name else [model]

tabs = ["Side by side", "Accuracy, size and speed", "Is the gap real?"]
with picture:
    text_tab, board_tab, gap_tab = state.tabs("compare", tabs)
if text_tab.open:
    with side:
        share, kinds = typos.controls()
    with text_tab:
        text = text_box()
        typos.side_by_side(pair, text, share, kinds)
        models = [model]
        for other in sorted(related, key=lambda other: other != name)[: CURVES - 1]:
            with suppress(UserError):  # a damaged model has no curve
                models.append(access.load(me, other))
        st.subheader("As spelling decays", anchor=False)
        typos.curves(models, text, share, kinds)
if board_tab.open:
    with board_tab:
        compare.board(model, peers)
if gap_tab.open:
    with gap_tab:
        if name:
            compare.gap(*pair)
        else:
            offer_model(
                "A test needs two models of one data set; train another on this one's.",
                lambda card: sum(same_data(card, other) for other in cards.values()) > 1,
            )
