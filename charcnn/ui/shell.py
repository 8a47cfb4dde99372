"""What surrounds every page: start-up, styles, navigation and the tools in the corner."""

import gc
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import streamlit as st
import torch

from charcnn import paths, registry, store
from charcnn.data import hub
from charcnn.errors import UserError
from charcnn.figures import saliency
from charcnn.ui import examples, picker
from charcnn.ui.server import access, lanes, visitor
from charcnn.ui.widgets import component, plain, web_file

LOGO = str(paths.ASSETS / "web" / "logo.svg")


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    hub.ASK_FIRST = True
    torch.set_num_threads(1)  # OpenMP's threads stall each other as soon as a core is busy
    lanes.QUICK.submit(_warm, registry.BUNDLED / access.FIRST_MODEL).result()
    gc.freeze()  # the libraries stay for good, so the collector need not keep visiting them
    for folder in registry.folders().values():
        if folder.parent == registry.BUNDLED:
            lanes.SLOW.submit(_warm, folder)
    yield


def run(pages: Sequence[Any]) -> None:
    """Draw the page that the visitor asked for."""
    page = st.navigation(list(pages), position="top")
    st.set_page_config(f"{page.title} · charcnn", LOGO, layout="wide")
    st.logo(LOGO)
    st.html(f"<style>{saliency.styles()}{web_file('app.css')}{web_file('inside.css')}</style>")
    try:
        if "arrived" not in st.session_state:
            st.session_state.arrived = True
            _follow_link()
        tools = st.container(key="corner", horizontal=True, vertical_alignment="center")
        me = visitor.current()
        me.large_type = tools.toggle("Large type", key="large_type")
        with st.container():  # a warning that comes and goes must not move the page under it
            picker.current_model()
        with tools:
            data = {"model": me.model, "text": me.text, "large": me.large_type}
            component("tools", data=data, width="content")
        page.run()
    except UserError as error:
        st.error(plain(str(error)))


def _follow_link() -> None:
    """Take the model and text from a copied link, and take them out of the address."""
    me = visitor.current()
    me.model = st.query_params.pop("model", me.model)
    if "text" in st.query_params:
        me.set_text(st.query_params.pop("text"))


def _warm(folder: Path) -> None:
    """Load a model and explain once, so that the first visitor waits for neither it nor Captum."""
    with suppress(UserError):  # the picker reports damaged models
        model = store.load_shared(folder)
        model.explain(examples.first(model))
