"""What follows a visitor from page to page: their role, their choices and their typing."""

import secrets
import time
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from charcnn.errors import UserError
from charcnn.ui.server import classroom
from charcnn.ui.server.choices import MAX_TEXT_LENGTH, Choices
from charcnn.ui.server.projects import Project

TOO_LONG = f"The text is over the limit of {MAX_TEXT_LENGTH:,} characters; shorten it."


@dataclass(frozen=True)
class Question:
    """What the Playground asks about each text."""

    method: str = "integrated-gradients"
    target: str | None = None
    against: str | None = None
    by_word: bool = False
    project: Project | None = None  # its model answers in place of the visitor's


@dataclass(eq=False)
class Visitor(Choices):
    # Only this visitor's page knows the ticket, and the keystroke socket answers to nothing else.
    ticket: str = field(default_factory=secrets.token_urlsafe)
    teacher: bool = False  # may train, upload and see the user's own models and rows
    revision: int = 0  # how often the app has replaced the text
    edit: int = 0  # the browser's number for the last change that it sent
    last_key: float = 0.0  # when it did so
    question: Question | None = None  # set while the page wants each keystroke explained
    on_screen: dict[str, Any] = field(default_factory=dict)  # the choices that a link carries

    def set_text(self, text: str) -> None:
        """Replace what is in the text box."""
        if len(text) > MAX_TEXT_LENGTH:
            raise UserError(TOO_LONG)
        self.text = text
        self.revision += 1

    def typed(self, text: str, revision: int, edit: int) -> None:
        """Take a change from the browser, unless it was made to a text since replaced."""
        if len(text) > MAX_TEXT_LENGTH:
            raise UserError(TOO_LONG)
        if revision == self.revision:
            if text != self.text:  # a page also asks again after a refit, and that keeps its turn
                self.last_key = time.monotonic()
            self.text, self.edit = text, edit


_by_ticket: WeakValueDictionary[str, Visitor] = WeakValueDictionary()  # gone with the session


def current() -> Visitor:
    """The visitor for whom this page is being drawn."""
    if "visitor" not in st.session_state:
        teacher = classroom.ROOM.is_teacher(st.context.cookies)
        st.session_state.visitor = visitor = Visitor(teacher=teacher)
        _by_ticket[visitor.ticket] = visitor
    return st.session_state.visitor


def holder(ticket: str) -> Visitor | None:
    return _by_ticket.get(ticket)
