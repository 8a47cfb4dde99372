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
from charcnn.errors import UserError
from charcnn.figures import confusion, saliency, theme
from charcnn.figures.prediction import percent
from charcnn.ui import state
from charcnn.ui.clicks import clickable, frame
from charcnn.ui.server import access, visitor
from charcnn.ui.views import rows, waiting
from charcnn.ui.widgets import notice, plain, saliency_view

FOCUS = 10  # classes in the close-up of a large matrix
LISTED = 8  # texts of a cell that show without scrolling


def explorer(predictions: Predictions, split: str, view: Any, downloads: Any) -> None:
    """The card's matrix, with each class's own counts as soon as they are known, and its texts.

    The switches go into the container `view`. This reruns the page until every row is marked.
    """
    button = downloads.empty()  # the last model's must not stay while this one reads
    finished = predictions.is_done()
    counts = predictions.matrix(np.array(predictions.model.card["metrics"][split]["confusion"]))
    cell, side = matrix(counts, predictions.model.labels, split, view)
    # Other rows are counted in full first, so that no list stands beside a mixed matrix.
    first = cell[0] if predictions.has_the_rows_of(split) else None
    listed = predictions.is_done(first) and (predictions.matrix(counts) == counts)[first].all()
    with side:
        if listed:
            texts(predictions, cell, split)
        if not finished:
            rows.mark(predictions, None if listed else first)
            st.rerun()
    with button:
        download_errors(predictions)


def matrix(counts: np.ndarray, labels: list[str], key: str, view: Any) -> tuple[Cell, Any]:
    """Draw the matrix. Return the chosen cell, and a container beside the matrix for its texts."""
    shares = view.toggle("Cells show shares of a class", **state.bind("shares"))
    classes = confusion.most_confused(counts, _how_many_classes(len(labels), view))
    worst = confusion.worst(counts, 100)
    cell = visitor.current().cell
    if cell is None or max(cell) >= len(labels):
        cell = worst[0] if worst else (0, 0)

    def choose(cell: Sequence[int]) -> None:
        state.choose(cell=cell, cell_row=0)

    wide = len(classes) > 30
    left, right = (st.container(), st.container()) if wide else st.columns(2, gap="medium")
    with left:
        large = visitor.current().large_type
        figure = confusion.figure(counts, labels, shares, classes, large)
        clickable(figure, "confusion-matrix", "matrix", choose)
        colour = theme.POSITIVE if cell[0] == cell[1] else theme.NEGATIVE
        frame("matrix", list(product(classes, classes)), cell, colour)
    # The menu does for keyboards and small screens what a click does.
    state.shown("cell")
    menu = f"menu-{key}"
    st.session_state[menu] = cell
    right.selectbox(
        f"Cell: {counts[cell]:,} of {counts[cell[0]].sum():,} texts",
        list(dict.fromkeys([*worst, *((i, i) for i in classes), cell])),
        format_func=lambda cell: confusion.title(labels[cell[0]], labels[cell[1]]),
        key=menu,
        on_change=lambda: choose(st.session_state[menu]),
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
    key = f"texts-{predictions.model.name}-{key}-{cell}"

    def pick() -> None:
        for row, _ in st.session_state[key].selection.cells:
            state.choose(cell_row=row)

    st.dataframe(
        table,
        height=35 * min(len(table), LISTED) + 38,
        hide_index=True,
        column_config=columns,
        key=key,
        on_select=pick,
        selection_mode="single-cell",
    )
    chosen = state.shown("cell_row", range(len(positions)))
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
        try:  # the click may come long after the page
            access.check_model(me, predictions.model)
            access.check_rows(me, predictions.model)
        except UserError:
            return b"These rows are no longer here; reload the page.\n"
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
    label = f"Show more than the {FOCUS} most confused classes"
    return limit if view.toggle(label, **state.bind("all_classes")) else FOCUS


def _sureness(predictions: Predictions, position: int) -> str:
    if predictions.unseen[position]:
        return "unseen"
    return percent(predictions.confidence.item(position))
