"""The baseline for keystroke.py: the plain network and stock Captum in a default Streamlit app."""

import html

import streamlit as st
import torch
from captum.attr import IntegratedGradients
from plain import plain_copy, plain_input  # Streamlit puts this folder on the path

import charcnn


@st.cache_resource
def load() -> tuple:
    model = charcnn.load("ag-news-small")
    return model, plain_copy(model.network)  # type: ignore[arg-type]


model, network = load()
text = st.text_input("Text", "Type here", live="0ms") or " "
located = model.encoder.locate(text)
x = plain_input(model.network, torch.from_numpy(located.ids.copy())[None])
with torch.no_grad():
    best = int(network(x).argmax())
frames = IntegratedGradients(network).attribute(x, target=best)[0].sum(dim=0)
scores = located.spread(frames[: len(located.ids)].numpy())
spans = "".join(
    f'<span style="background:rgba(47,125,225,{score:.2f})">{html.escape(character)}</span>'
    for character, score in zip(text, scores / max(abs(scores).max(), 1e-9), strict=True)
)
st.write(model.labels[best])
st.html(f'<div data-testid="saliency">{spans}</div>')
