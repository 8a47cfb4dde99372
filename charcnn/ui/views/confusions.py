"""A confusion matrix to click on: a cell lists its texts, and a text shows its saliency."""

import io
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from charcnn.analysis.predictions import Cell, Predictions
from charcnn.data.export import write_table
from charcnn.figures import confusion, saliency, theme
from charcnn.figures.prediction import percent
from charcnn.ui.clicks import clickable, frame
from charcnn.ui.server import lanes, visitor
from charcnn.ui.views import rows
from charcnn.ui.widgets import plain, saliency_view

FOCUS = 10  # classes in the close-up of a large matrix


def explorer(work: Predictions, split: str, key: str, view: Any) -> None:
    """The card's matrix, with each class's own counts as soon as `work` has them, and its texts.

    The switches go into the container `view`. This reruns the page until every row is marked.
    """
    finished = work.is_done()
    counts = work.matrix(np.array(work.model.card["metrics"][split]["confusion"]))
    cell, side = matrix(counts, work.model.labels, key, view)
    # Other rows are counted in full first, so that no list stands beside a mixed matrix.
    first = cell[0] if work.has_the_rows_of(split) else None
    listed = work.is_done(first) and (work.matrix(counts) == counts)[first].all()
    with side:
        if listed:
            texts(work, cell, key)
        if not finished:
            rows.mark(work, None if listed else first)
            st.rerun()
    with view:
        download_errors(work)


def matrix(counts: np.ndarray, labels: list[str], key: str, view: Any) -> tuple[Cell, Any]:
    """Draw the matrix. Return the chosen cell, and a container beside the matrix for its texts."""
    unit = view.segmented_control(
        "Cells show", ["Counts", "Shares"], default="Counts", required=True, key=f"unit-{key}"
    )
    most = confusion.MAX_SHOWN
    if len(labels) > confusion.WRITTEN:
        sizes = {f"{FOCUS} most confused": FOCUS}
        sizes[f"All {len(labels)}" if len(labels) <= most else f"{most} most confused"] = most
        most = sizes[view.segmented_control("Classes", sizes, default=[*sizes][0], required=True)]
    classes = confusion.most_confused(counts, most)
    worst = confusion.worst(counts, 100)
    cell = st.session_state.get(f"cell-{key}")
    if cell is None or max(cell) >= len(labels):
        cell = st.session_state[f"cell-{key}"] = worst[0] if worst else (0, 0)

    def choose(cell: Sequence[int]) -> None:
        st.session_state[f"cell-{key}"] = tuple(cell)

    wide = len(classes) > 30
    left, right = (st.container(), st.container()) if wide else st.columns(2, gap="large")
    with left:
        large = visitor.current().large_type
        figure = confusion.figure(counts, labels, unit == "Shares", classes, large)
        clickable(figure, "confusion-matrix", "matrix", choose)
        colour = theme.POSITIVE if cell[0] == cell[1] else theme.NEGATIVE
        frame("matrix", list(product(classes, classes)), cell, colour)
    # The menu does for keyboards and small screens what a click does.
    st.session_state[f"menu-{key}"] = cell
    right.selectbox(
        f"Cell: {counts[cell]:,} of {counts[cell[0]].sum():,} texts",
        list(dict.fromkeys([*worst, *((i, i) for i in classes), cell])),
        format_func=lambda cell: _title(cell, labels),
        key=f"menu-{key}",
        on_change=lambda: choose(st.session_state[f"menu-{key}"]),
    )
    return cell, right


def texts(work: Predictions, cell: Cell, key: str) -> None:
    """A cell's texts, the most confident first, and the saliency of the one that is chosen."""
    found = work.cell(cell)
    if not len(found):
        st.caption("No text falls in this cell.")
        return
    table = pd.DataFrame(
        {
            "Row": work.split.rows.index[found],
            "Sure": [
                "unseen" if work.unseen[i] else percent(work.confidence.item(i)) for i in found
            ],
            "Text": [work.split.texts[i][:200] for i in found],
        }
    )
    columns = {
        "Row": st.column_config.NumberColumn(width=60, format="%d"),
        "Sure": st.column_config.TextColumn(width=64, alignment="right"),
        "Text": st.column_config.TextColumn(width=420),
    }
    event = st.dataframe(
        table,
        height=35 * min(len(table), 4) + 38,
        hide_index=True,
        column_config=columns,
        key=f"texts-{key}-{cell}",
        on_select="rerun",
        selection_mode="single-cell",
    )
    chosen = next((row for row, _ in event.selection.cells if row < len(found)), 0)
    model, text = work.model, work.split.texts[found[chosen]]
    actual, guessed = (model.labels[i] for i in cell)
    rival = None if actual == guessed else actual
    why = lanes.for_text(text).submit(model.explain, text, target=guessed, against=rival).result()
    heading = why.note or saliency.heading(why)
    st.markdown(f"**Row {table.Row[chosen]}.** {plain(heading)}")
    saliency_view(why, small=True)


def download_errors(work: Predictions) -> None:
    def content() -> bytes:
        write_table(work.errors(), file := io.BytesIO())
        return file.getvalue()

    count = int((~work.right()).sum())
    label = f"Download the {count:,} error{'s' * (count != 1)}"
    st.download_button(
        label,
        content,
        "errors.csv",
        icon=":material/download:",
        on_click="ignore",
        disabled=not count,
    )


def _title(cell: Cell, labels: list[str]) -> str:
    actual, guessed = labels[cell[0]], labels[cell[1]]
    return f"{actual}, labelled rightly" if actual == guessed else f"{actual} taken for {guessed}"
