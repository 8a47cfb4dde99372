"""The teacher's panel: the students' address, and which models they may use."""

from collections.abc import Callable

import streamlit as st

from charcnn import library
from charcnn.errors import UserError
from charcnn.ui.server import classroom, publishing, visitor
from charcnn.ui.widgets import plain


@st.fragment
def class_panel() -> None:
    """Opening it runs it again, so it lists a model that has only just been trained."""
    if not visitor.current().teacher:
        return
    with st.expander("Share with a class", icon=":material/groups:", on_change="rerun"):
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
            _row(name, name in published)
        if problem := st.session_state.pop("publishing_problem", None):
            st.error(plain(problem))


def _row(name: str, published: bool) -> None:
    # Buttons, since a toggle would remember "on" for whatever next takes the name.
    verb = "Unpublish" if published else "Publish"
    action = publishing.unpublish if published else publishing.publish
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(verb, key=f"{verb} {name}", on_click=_do, args=[action, name], width=110)
        st.text(name)
        st.badge("Published" if published else "Private", color="blue" if published else "gray")


def _do(action: Callable[[str], None], name: str) -> None:
    try:
        action(name)
    except (UserError, OSError) as error:
        st.session_state.publishing_problem = str(error)
