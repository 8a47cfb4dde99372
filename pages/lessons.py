"""Guided demos. Each sets the class a task, and keeps its answer until asked for."""

import streamlit as st

from charcnn.analysis.demos import read
from charcnn.ui import state
from charcnn.ui.views import lessons, pretraining
from charcnn.ui.widgets import beside

# A file in assets/lessons/, its live demo, and the evidence that goes with its takeaway.
LESSONS = {
    "0-by-hand": (lessons.by_hand, None),
    "1-picture": (lessons.picture, None),
    "2-filter": (lessons.one_filter, None),
    "3-typos": (lessons.spelling, lessons.spelling_evidence),
    "4-shortcuts": (lessons.shortcut, lessons.shortcut_evidence),
    "5-long-text": (lessons.long_text, lessons.long_text_evidence),
    "6-pretraining": (pretraining.demo, pretraining.evidence),
}


def fold(name: str) -> None:
    state.choose(takeaway=name if st.session_state[name] else None)


st.title("Lessons")
# Links name a tab by its title, so a lesson keeps its number.
titles = [f"{number} · {read(name).title}" for number, name in enumerate(LESSONS)]
tabs = state.tabs("lessons", titles)

for tab, (name, (demo, evidence)) in zip(tabs, LESSONS.items(), strict=True):
    if not tab.open:
        continue
    lesson = read(name)
    with tab:
        if lesson.question:
            picture, side = beside(f"**Guess first.** {lesson.question}")
            side.expander("Steps", icon=":material/list:").markdown(lesson.steps)
        else:
            picture = st.container()
        with picture:
            demo()
        st.session_state[name] = state.shown("takeaway", [name]) == name
        takeaway = st.expander("Show the takeaway", key=name, on_change=fold, args=(name,))
        if takeaway.open:
            with takeaway:
                st.markdown(lesson.takeaway)
                if evidence:
                    evidence()
