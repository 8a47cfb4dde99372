"""The views of a set of scores that need no rows, so a card alone can fill them."""

from typing import Any

import pandas as pd
import streamlit as st

from charcnn.analysis import report
from charcnn.analysis.predictions import Predictions
from charcnn.card import Card, Scores
from charcnn.figures import scores as figures
from charcnn.ui.widgets import plain, show


def percent(label: str | None = None) -> Any:
    """A table's column of percentages, from 0 to 100."""
    return st.column_config.NumberColumn(label, format="%.1f%%")


def summary(scores: Scores, rows: str, *notes: str) -> None:
    accuracy, others, *doubts = report.on_scores(scores, rows)
    st.markdown(f"**{scores['accuracy']:.1%}** right on {scores['rows']:,} {plain(rows)}")
    if doubts or notes:
        st.caption(plain(" ".join([*doubts, *notes])))
    with st.expander("How exact is that?", type="compact"):
        st.markdown(plain(f"{accuracy} {others}"))
        st.caption(
            "The interval is where the accuracy on all such texts probably lies. F1 is a class's "
            "blend of how much of it is found and how often its name is given rightly."
        )


def uploaded_file() -> Any:
    """Draw the uploader. It forgets its file on another page, so the file is held apart from it."""

    def hold(file: Any) -> None:
        st.session_state.own_file = file

    listed = st.file_uploader(
        "A CSV, Excel, JSON Lines or Parquet table",
        key="uploader",
        on_change=lambda: hold(st.session_state.uploader),
    )
    file = st.session_state.get("own_file")
    if file is not None and listed is None:
        st.button(f"Remove {plain(file.name)}", icon=":material/close:", on_click=hold, args=[None])
    return file


def about_rows(card: Card, split: str, predictions: Predictions | None) -> list[str]:
    """Which rows the figures are of, where that is not simply the whole split."""
    if predictions and not predictions.has_the_rows_of(split):
        state = "were" if predictions.is_done() else "are being"
        return [f"The rows here differ from the card's, so the figures {state} counted again."]
    scored, whole = card["metrics"][split]["rows"], card["data"]["rows"][split]
    if scored < whole:
        return [f"The figures cover {scored:,} of its {whole:,} {split} rows."]
    return report.on_method(card, split)


def classes(scores: Scores) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        show(figures.per_class(scores), "classes")
    right.caption(
        "Recall is the share of a class that the model finds. Precision is how often it is right "
        "when it names that class."
    )
    table = pd.DataFrame.from_dict(scores["per_class"], orient="index").sort_values("f1")
    table = table.rename(columns=str.title).rename_axis("Class")
    table[["Precision", "Recall", "F1"]] *= 100
    right.dataframe(table, column_config={name: percent() for name in table.columns[1:]})


def learning(card: Card) -> None:
    training = card["training"]
    if not training.get("history"):
        cause = "was stopped in its first epoch" if "stopped" in training else "is fitted in one go"
        st.info(f"{plain(card['name'])} {cause}, so it has no learning curves.")
        return
    for column, measure in zip(st.columns(2, gap="large"), ("loss", "dev_accuracy"), strict=True):
        with column:
            show(figures.learning(training, measure), measure)
    st.caption(
        "The loss is of the rows that it learns from, and the accuracy of dev rows that it never "
        "learns from. When the first falls and the second stalls, it has begun to memorise."
    )


def confidence(scores: Scores) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        show(figures.calibration(scores), "calibration")
        st.caption(
            "Is it right 80% of the time when it is 80% sure? Below the dotted line it is too "
            "sure of itself, and above it too modest."
        )
    with right:
        show(figures.by_length(scores), "accuracy-by-length")
        st.caption("Does it need a long text? The upright bars are 95% intervals.")
