"""Five guided demos. Each asks the class a question, and keeps its answer until asked for."""

import streamlit as st

from charcnn.analysis.demos import read
from charcnn.ui.views import lessons

# A file in assets/lessons/, its live demo, and the evidence that goes with its takeaway.
LESSONS = {
    "1-picture": (lessons.picture, None),
    "2-filter": (lessons.one_filter, None),
    "3-typos": (lessons.spelling, lessons.spelling_evidence),
    "4-shortcuts": (lessons.shortcut, lessons.shortcut_evidence),
    "5-long-text": (lessons.long_text, lessons.long_text_evidence),
}

st.title("Lessons")
st.caption("Five demos of five minutes each. Guess first, then try it, then open the takeaway.")
titles = [f"{number} · {read(name).title}" for number, name in enumerate(LESSONS, 1)]
tabs = st.tabs(titles, key="lessons", bind="query-params")

for tab, (name, (demo, evidence)) in zip(tabs, LESSONS.items(), strict=True):
    if not tab.open:
        continue
    lesson = read(name)
    with tab:
        left, right = st.columns([2, 3], gap="medium")
        left.info(f"**Ask the class**\n\n{lesson.question}")
        right.markdown(lesson.steps)
        with st.container():
            demo()
        takeaway = st.expander("Show the takeaway", key=f"{name}-takeaway", on_change="rerun")
        if takeaway.open:
            with takeaway:
                st.markdown(lesson.takeaway)
                if evidence:
                    evidence()
