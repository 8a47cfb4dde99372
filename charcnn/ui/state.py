"""Tie widgets to the visitor's choices, and keep a record of those that are on the screen."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import streamlit as st

from charcnn.ui.server import choices, visitor
from charcnn.ui.server.choices import MAX_LINE_LENGTH, Choices


def bind(name: str, options: Collection | None = None, default: Any = None) -> dict[str, Any]:
    """The keywords that tie a widget to a choice: `st.toggle("Sum by word", **bind("by_word"))`."""
    key = f"choice-{name}"
    value = shown(name, options, default)
    st.session_state[key] = list(value) if isinstance(value, tuple) else value
    return {"key": key, "on_change": lambda: choose(**{name: st.session_state[key]})}


def shown(name: str, options: Collection | None = None, default: Any = None) -> Any:
    """A choice's value, which a copied link will now carry.

    One that is not among the `options` gives way to the default, but is kept for when it is again.
    """
    me = visitor.current()
    value = getattr(me, name)
    if options is not None and isinstance(value, tuple) and name in choices.SEVERAL:
        value = tuple(item for item in value if item in options)
    elif value is None or (options is not None and value not in options):
        value = getattr(Choices, name) if default is None else default
    me.on_screen[name] = value
    record()
    return value


def choose(**values: Any) -> None:
    """Set choices, as from a click on a figure."""
    me = visitor.current()
    for name, value in values.items():
        setattr(me, name, tuple(value) if isinstance(value, list) else value)


def tabs(name: str, labels: Sequence[str]) -> Sequence[Any]:
    return st.tabs(labels, **bind(name, labels, labels[0]))


def text_input(label: str, name: str, resets: str | None = None) -> str:
    """A line of text. Typing in it returns the choice `resets` to its default.

    A value from elsewhere gets a new box, since writing into one would cut off composed input.
    """
    value, slot = shown(name), f"box-{name}"
    typed, number = st.session_state.get(slot, (value, 0))
    number += typed != value
    st.session_state[slot], key = (value, number), f"choice-{name}-{number}"

    def changed() -> None:
        st.session_state[slot] = st.session_state[key], number
        choose(**{name: st.session_state[key]})
        if resets:
            choose(**{resets: getattr(Choices, resets)})

    return st.text_input(label, value, MAX_LINE_LENGTH, key=key, on_change=changed, live="300ms")


def restore(query: Mapping[str, str]) -> None:
    """Take the choices of a link, or those that the browser kept over a reload."""
    me, values = visitor.current(), choices.from_query(query)
    choose(**values)
    if "text" in values:
        me.set_text(values["text"])


def start_page() -> None:
    visitor.current().on_screen = {}
    st.session_state.record = st.empty()
    record()


def record() -> None:
    """Leave all choices, and those on the screen, where tools.js finds them. It adds the text."""
    if "record" not in st.session_state:
        return  # a page that is run without the shell
    me = visitor.current()
    every = {name: getattr(me, name) for name in choices.TYPES if name != "text"}
    linked = me.on_screen | {"large_type": False}  # whoever opens a link has their own screen
    st.session_state.record.html(
        f'<i class="cc-record" data-ticket="{me.ticket}" data-all="{choices.to_query(every)}" '
        f'data-shown="{choices.to_query(linked)}"></i>'
    )
