"""Label a visitor's own file with a model, or evaluate the model on it."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import streamlit as st

from charcnn.analysis.labelling import Labeller, scorable
from charcnn.analysis.predictions import Predictions
from charcnn.classifier import Classifier
from charcnn.data.cells import unique_names
from charcnn.data.export import ADDED, Answer, extensions_for, write_labelled
from charcnn.data.layout import SEPARATORS, Reading
from charcnn.data.tables import Table, sheet_names
from charcnn.errors import UserError
from charcnn.ui.fields import CHARSETS, NAMES, naming_fields
from charcnn.ui.server import lanes
from charcnn.ui.views import confusions, evaluation, rows
from charcnn.ui.widgets import plain, said

T = TypeVar("T")
CHUNK = 200  # rows between two moves of the progress bar
JOBS = ("Label it", "Evaluate on it")


def own_file(model: Classifier, file: Any) -> None:
    """`file` comes from `st.file_uploader`. Nothing of it is kept once the visitor has left."""
    try:
        with scratch_file(safe_name(file)) as path:
            path.write_bytes(file.getvalue())
            _show(model, path, file.file_id)
    except UserError as error:
        st.error(said(error))


def forget() -> None:
    """Drop all that was worked out from the visitor's file."""
    st.session_state.pop("upload", None)


def _show(model: Classifier, path: Path, upload: str) -> None:
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    evaluate = _job(bar) == JOBS[1]
    reading = layout_fields(upload, cached("sheets", upload, lambda: sheet_names(path)))
    table, frame = cached("table", (upload, reading), lambda: read_table(path, reading))
    table.path = path  # the same bytes, in this run's scratch folder
    names, scope, label = table.columns, f"{upload} {table.columns}", None
    text = bar.multiselect(options=names, **field_keywords("text", scope))
    if evaluate:
        label = bar.selectbox(options=names, index=None, **field_keywords("label", scope))
    table.reading = replace(reading, text=text, label=label)
    key = (upload, table.reading, model, evaluate)

    preview = st.empty()
    preview.dataframe(frame.head(3))  # it stays beside a message about the columns
    if evaluate:
        answers = _evaluate(model, table, frame, key)
    else:
        labeller, answers = _label(model, table, frame, frame, key)
        height = 35 * min(len(frame), 7) + 38
        preview.dataframe(_first_rows(frame, answers), height=height, placeholder="")
        st.caption(plain(labeller.summary()))
        for warning in labeller.warnings():
            st.warning(plain(warning))
    _offer(table, answers, key)


def _job(bar: Any) -> str:
    """The choice is held apart from its widget, which is gone while one file replaces another."""

    def remember() -> None:
        st.session_state["upload job"] = st.session_state["to do"]

    st.session_state["to do"] = st.session_state.get("upload job", JOBS[0])
    return bar.segmented_control("What to do", JOBS, required=True, key="to do", on_change=remember)


def field_keywords(option: str, scope: str) -> dict[str, Any]:
    """A field's keywords. Its value outlasts a change of page, but not of `scope`."""
    keywords = {"label": NAMES[option], "key": f"{option} {scope}", "persist_state": "session"}
    return keywords if option in ("no_header", "raw") else keywords | {"placeholder": "Automatic"}


def layout_fields(upload: str, sheets: list[str]) -> Reading:
    bar, chosen = st.container(horizontal=True, vertical_alignment="bottom"), dict[str, Any]()
    menus = {"sheet": sheets} if sheets else {"sep": list(SEPARATORS), "charset": list(CHARSETS)}
    for option, names in menus.items():
        menu: dict[str, Any] = {"index": None, "width": 160, "accept_new_options": not sheets}
        chosen[option] = bar.selectbox(options=names, **menu, **field_keywords(option, upload))
    row = bar.number_input(
        min_value=1, value=None, width=160, **field_keywords("header_row", upload)
    )
    no_header = bar.checkbox(**field_keywords("no_header", upload))
    return Reading(**chosen, header_row=None if no_header else row, no_header=no_header)


def read_table(path: Path, reading: Reading) -> tuple[Table, pd.DataFrame]:
    with st.spinner("Reading the file"):
        table = Table(path, reading)
        return table, table.read()


def _label(
    model: Classifier, table: Table, frame: pd.DataFrame, wanted: pd.DataFrame, key: tuple
) -> tuple[Labeller, list[Answer]]:
    """Answers for the `wanted` rows of `frame`. Those that are done outlast a click."""
    labeller = cached("labeller", key, lambda: Labeller(model, table, frame))
    answers = cached("answers", key, list[Answer])
    bar = st.empty()
    while (done := len(answers)) < len(wanted):
        bar.progress(done / len(wanted), f"Labelled {done:,} of {len(wanted):,} rows")
        chunk = labeller.answers([wanted.iloc[done : done + CHUNK]])
        answers += lanes.SLOW.submit(list[Answer], chunk).result()
    bar.empty()
    return labeller, answers


def _first_rows(frame: pd.DataFrame, answers: list[Answer]) -> pd.DataFrame:
    names = unique_names([*frame, *ADDED])[frame.shape[1] :]
    added = pd.DataFrame([values for _, *values in answers[:1000]], frame.index[:1000], names)
    return frame.head(1000).join(added)


def _evaluate(model: Classifier, table: Table, frame: pd.DataFrame, key: tuple) -> list[Answer]:
    """Only the score leaves rows out: every row gets its answer."""
    chosen = cached("scorable", key, lambda: scorable([model], table.path, table.reading))
    st.caption(plain(chosen.summary))
    work = cached("predictions", key, lambda: Predictions(model, chosen.splits[0]))
    rows.mark(work)
    evaluation.summary(work.scores, "rows", *chosen.notes)
    view, name = st.container(horizontal=True, vertical_alignment="bottom"), key[0]
    cell, side = confusions.matrix(
        np.array(work.scores["confusion"]), model.labels, f"{model.name}-{name}", view
    )
    with side:
        confusions.texts(work, cell, name)
    with view:
        confusions.download_errors(work)
    scored = work.table().iloc[:, -len(ADDED) :].dropna()  # an unseen text has no probability
    table.reading = replace(table.reading, text=chosen.text)
    _, others = _label(model, table, frame, frame.drop(scored.index), key)
    return sorted([*scored.itertuples(name=None), *others])


def _offer(table: Table, answers: list[Answer], key: tuple) -> None:
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    extension = bar.selectbox("Format", extensions_for(table), width=130)
    button = bar.container(width="content")
    raw = extension in (".csv", ".tsv") and bar.checkbox(**field_keywords("raw", key[0]))
    name = f"{table.name.split('.')[0]}-labelled{extension}"

    def write() -> tuple[bytes, list[str]]:
        with scratch_file(name) as path:
            changes = write_labelled(table, answers, path, raw)
            return path.read_bytes(), changes

    content, changes = cached("download", (*key, extension, raw), write)
    button.download_button("Download the result", content, name, type="primary", on_click="ignore")
    for change in changes:
        st.caption(plain(naming_fields(change)))


def cached(slot: str, key: object, make: Callable[[], T]) -> T:
    """What `make` gives, kept for this visitor until the key changes."""
    cache = st.session_state.setdefault("upload", {})
    if slot not in cache or cache[slot][0] != key:
        cache[slot] = key, make()
    return cache[slot][1]


def safe_name(file: Any) -> str:
    """The browser chooses the name, so only its plain characters and extensions are kept."""
    return re.sub(r"[^\w.-]", "_", file.name)[-60:].strip(".") or "upload"


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)
