"""The teacher's panel: the students' address, and which models and rows they may use."""

from collections.abc import Callable

import streamlit as st

from charcnn import library
from charcnn.data import catalogue
from charcnn.errors import UserError
from charcnn.ui import state
from charcnn.ui.server import classroom, publishing, visitor
from charcnn.ui.widgets import plain

ACTIONS = {
    "model": {"Publish": publishing.publish, "Unpublish": publishing.unpublish},
    "set": {"Publish": publishing.publish_set, "Unpublish": publishing.unpublish_set},
}


def class_panel() -> None:
    if not visitor.current().teacher:
        return
    panel = st.expander("Share with a class", icon=":material/groups:", **state.bind("sharing"))
    if panel.open:
        with panel:
            _sharing()


@st.fragment(run_every=2)
def _sharing() -> None:
    """The trainer is another app, which tells this one nothing when a model comes or goes."""
    if classroom.ROOM.shared:
        st.caption("Students on this network open:")
        addresses = "\n".join(classroom.students_addresses())
        st.code(addresses or classroom.NO_NETWORK, language=None)
    else:
        st.markdown("To let students in, start the app with `charcnn app --classroom`.")
    st.caption(
        "They get the bundled models and those that you publish, without your rows. "
        "A model that reads words shows them its vocabulary."
    )
    published = publishing.published()
    for name in library.own():
        _row("model", name, name in published)
    if sets := [name for name in catalogue.names() if _is_local_copy(name)]:
        st.caption(
            "Students read one of these folders of CHARCNN_DATA only if you publish it, or if "
            "it holds the very rows that charcnn's own figures were measured on."
        )
    for name in sets:
        _row("set", name, publishing.is_set_published(name))
    if problem := st.session_state.pop("publishing_problem", None):
        st.error(plain(problem))


def _is_local_copy(name: str) -> bool:
    return bool(catalogue.find(name) and catalogue.local_files(name))


def _row(kind: str, name: str, published: bool) -> None:
    # Buttons, since a toggle would remember "on" for whatever next takes the name.
    verb = "Unpublish" if published else "Publish"
    action = ACTIONS[kind][verb]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(verb, key=f"{verb} {kind} {name}", on_click=_do, args=[action, name], width=110)
        st.text(name)
        if published:
            st.badge("Published")
        elif kind == "model":  # a set that is not published may still be a public one
            st.badge("Private", color="gray")


def _do(action: Callable[[str], None], name: str) -> None:
    try:
        action(name)
    except (UserError, OSError) as error:
        st.session_state.publishing_problem = str(error)
