"""Small things that every page uses."""

import re
from functools import cache
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from charcnn import paths
from charcnn.errors import UserError
from charcnn.figures import prediction, saliency, theme
from charcnn.saliency import Explanation
from charcnn.ui.fields import naming_fields
from charcnn.ui.server import visitor

# After reading escapes, Streamlit still rewrites :smile:, arrows, dashes and addresses.
_REWRITTEN = re.compile(
    r":(?=[\w+/-]+:|//)|(?<!\S)(?:<(?=[-=]>?(?!\S))|[->~](?=[->=](?!\S)))|@(?=\w)|(?i:www)(?=\.)"
)
_DOWNLOADS = """<div class="cc-save" data-name="{}">Download
<button data-format="png">PNG</button><button data-format="svg">SVG</button></div>"""


def plain(text: str) -> str:
    """Text that shows as typed, on one line, in Markdown and in widgets' labels."""
    joined = _REWRITTEN.sub("\\g<0>\N{WORD JOINER}", " ".join(text.split()))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", joined)


def said(error: UserError) -> str:
    """An error as Markdown, in the app's words."""
    return plain(naming_fields(str(error)))


def show(figure: go.Figure, name: str = "figure", **options: Any) -> None:
    """Draw a Plotly figure in the app's theme, with downloads. Options go to `st.plotly_chart`."""
    theme.apply(figure, large=visitor.current().large_type)
    config = {"modeBarButtonsToRemove": ["autoScale2d"]}
    with st.container(gap=None):
        st.plotly_chart(figure, config=config, **options)
        st.html(_DOWNLOADS.format(saliency.escape(name)))  # tools.js listens to these buttons


def beside(sentences: str) -> tuple[Any, Any]:
    """A place for the page's picture, and a column beside it that starts with these sentences."""
    picture, side = st.columns([3, 1], gap="medium")
    side.container(key="beside").markdown(sentences)
    return picture, side


def settings(label: str = "Settings") -> Any:
    return st.expander(label, icon=":material/tune:", key=label.lower())


def saliency_view(why: Explanation, *, small: bool = False) -> None:
    """The text, coloured character by character, over its legend."""
    look = "cc cc-small" if small else "cc"
    st.html(f'<div class="{look}">{saliency.text(why)}{saliency.legend(why)}</div>')


def notice(message: str) -> None:
    """The Playground's notice, for a text that gets no label."""
    st.html(f'<div class="cc">{prediction.notice(message)}</div>')


def component(name: str, **options: Any) -> Any:
    """Mount assets/web/NAME.js. It draws into the page itself, so the app's styles reach it."""
    mount = st.components.v2.component(name, js=web_file(f"{name}.js"), isolate_styles=False)
    return mount(key=name, **options)


@cache
def web_file(name: str) -> str:
    return (paths.ASSETS / "web" / name).read_text(encoding="utf-8")
