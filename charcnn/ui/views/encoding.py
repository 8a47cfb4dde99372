"""A text's binary picture under its Braille, linked under the pointer."""

import streamlit as st

from charcnn.analysis import frames
from charcnn.figures import one_hot as figures
from charcnn.text.encoders import FIRST, Encoder
from charcnn.text.subwords import Subwords
from charcnn.ui.server import visitor
from charcnn.ui.widgets import component, show


def encoding_view(encoder: Encoder, text: str) -> None:
    """Draw it, once on a page."""
    columns = frames.columns(encoder, text)
    with st.container(key="encoding-view"):
        st.html(figures.in_braille(text, columns))
        picture = figures.picture(columns, encoder.backward, large=visitor.current().large_type)
        show(picture, "encoding", key="encoding-picture")
        st.markdown(_facts(encoder, text, columns))
        st.caption("Blue Braille signs mark capitals and numbers. Only Latin script gets cells.")
        component("encoding", data={"spans": columns.spans.tolist()})


def _facts(encoder: Encoder, text: str, columns: frames.Columns) -> str:
    rows = encoder.size - FIRST
    facts = [f"**{rows:,} rows × {columns.total:,} columns.**"]
    if isinstance(encoder, Subwords):
        facts.append(
            "Here each column is a word. It marks the word's n-grams (runs of characters), the "
            "whole word, and its pair with the word before, in hashed rows."
        )
    elif (each := columns.ids.shape[1]) > 1:
        facts.append(f"Each column marks the {each} n-grams that start there, in hashed rows.")
    if len(columns.rows) < rows:
        facts.append("Only the rows in use are drawn.")
    if columns.total > len(columns.ids):
        facts.append(f"The first {len(columns.ids):,} columns are drawn.")
    if blanks := columns.blank.sum():
        facts.append(f"**Blanks: {blanks:,}.** What has no row becomes a grey column of zeros.")
    if encoder.backward:
        facts.append("**Reversed:** the end of the text comes first.")
    if cut := len(text) - (columns.kept[1] - columns.kept[0]):
        end = "start" if encoder.backward else "end"
        facts.append(f"**Cut: {cut:,}** of the characters, at the {end}, are never read.")
    else:
        facts.append(f"Nothing is cut: the limit is {encoder.length:,}.")
    return " ".join(facts)
