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
from charcnn.ui.server import access, visitor
from charcnn.ui.views import rows, waiting
from charcnn.ui.widgets import notice, plain, saliency_view

FOCUS = 10  # classes in the close-up of a large matrix


def explorer(predictions: Predictions, split: str, key: str, view: Any) -> None:
    """The card's matrix, with each class's own counts as soon as they are known, and its texts.

    The switches go into the container `view`. This reruns the page until every row is marked.
    """
    finished = predictions.is_done()
    counts = predictions.matrix(np.array(predictions.model.card["metrics"][split]["confusion"]))
    cell, side = matrix(counts, predictions.model.labels, key, view)
    # Other rows are counted in full first, so that no list stands beside a mixed matrix.
    first = cell[0] if predictions.has_the_rows_of(split) else None
    listed = predictions.is_done(first) and (predictions.matrix(counts) == counts)[first].all()
    with side:
        if listed:
            texts(predictions, cell, key)
        if not finished:
            rows.mark(predictions, None if listed else first)
            st.rerun()
    with view:
        download_errors(predictions)


def matrix(counts: np.ndarray, labels: list[str], key: str, view: Any) -> tuple[Cell, Any]:
    """Draw the matrix. Return the chosen cell, and a container beside the matrix for its texts."""
    unit = view.segmented_control(
        "Cells show", ["Counts", "Shares"], default="Counts", required=True, key=f"unit-{key}"
    )
    classes = confusion.most_confused(counts, _how_many_classes(len(labels), view))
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


def texts(predictions: Predictions, cell: Cell, key: str) -> None:
    """A cell's texts, the most confident first, and the saliency of the one that is chosen."""
    positions = predictions.cell(cell)
    if not len(positions):
        st.caption("No text falls in this cell.")
        return
    table = pd.DataFrame(
        {
            "Row": predictions.split.rows.index[positions],
            "Sure": [_sureness(predictions, i) for i in positions],
            "Text": [predictions.split.texts[i][:200] for i in positions],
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
    chosen = next((row for row, _ in event.selection.cells if row < len(positions)), 0)
    model, text = predictions.model, predictions.split.texts[positions[chosen]]
    y_true, y_pred = (model.labels[i] for i in cell)
    rival = None if y_true == y_pred else y_true
    why = waiting.explain(model, text, target=y_pred, against=rival)
    st.markdown(f"**Row {table.Row[chosen]}.** {plain(saliency.heading(why))}")
    if why.note:
        notice(why.note)
    saliency_view(why, small=True)


def download_errors(predictions: Predictions) -> None:
    me = visitor.current()

    def content() -> bytes:
        access.check_model(me, predictions.model)  # the click may come long after the page
        access.check_rows(me, predictions.model)
        write_table(predictions.errors(), file := io.BytesIO())
        return file.getvalue()

    count = int((~predictions.right()).sum())
    label = f"Download the {count:,} error{'s' * (count != 1)}"
    st.download_button(
        label,
        content,
        "errors.csv",
        icon=":material/download:",
        on_click="ignore",
        disabled=not count,
    )


def _how_many_classes(total: int, view: Any) -> int:
    limit = confusion.MAX_SHOWN
    if total <= confusion.WRITTEN:
        return limit
    few = f"{FOCUS} most confused"
    many = f"All {total}" if total <= limit else f"{limit} most confused"
    chosen = view.segmented_control("Classes", [few, many], default=few, required=True)
    return FOCUS if chosen == few else limit


def _sureness(predictions: Predictions, position: int) -> str:
    if predictions.unseen[position]:
        return "unseen"
    return percent(predictions.confidence.item(position))


def _title(cell: Cell, labels: list[str]) -> str:
    y_true, y_pred = labels[cell[0]], labels[cell[1]]
    return f"{y_true}, labelled rightly" if y_true == y_pred else f"{y_true} taken for {y_pred}"
