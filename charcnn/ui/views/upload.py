"""Label a visitor's own file with a model, or evaluate the model on it."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import streamlit as st

from charcnn.analysis.labelling import Labeller
from charcnn.analysis.predictions import Predictions
from charcnn.classifier import Classifier
from charcnn.data.export import EXTENSIONS, write_table
from charcnn.data.labels import listed
from charcnn.data.load import load_split
from charcnn.data.tables import read_table, sheet_names
from charcnn.errors import UserError
from charcnn.ui.fields import naming_fields
from charcnn.ui.server import lanes
from charcnn.ui.views import confusions, evaluation, rows
from charcnn.ui.widgets import plain

T = TypeVar("T")
CHUNK = 200  # rows between two moves of the progress bar


def own_file(model: Classifier, file: Any) -> None:
    """`file` comes from `st.file_uploader`. Nothing of it is kept once the visitor has left."""
    form = st.container(horizontal=True, vertical_alignment="bottom")
    jobs = ["Label it", "Evaluate on it"]
    # The choice is kept, since there is no file for a moment while one replaces another.
    job = form.segmented_control(
        "What to do", jobs, default=jobs[0], required=True, key="to do", persist_state="session"
    )
    evaluate = job == jobs[1]
    found: dict[str, Any] = {"index": None, "placeholder": "Find it for me"}
    try:
        sheets = _kept("sheets", file.file_id, lambda: _read(file, sheet_names))
        sheet = form.selectbox("Sheet", sheets, **found) if len(sheets) > 1 else None
        key: tuple = (file.file_id, sheet)
        table = _kept("table", key, lambda: _read(file, partial(read_table, sheet=sheet)))
        text = form.multiselect("Text columns", list(table), placeholder="Find them for me")
        label = form.selectbox("Label column", list(table), **found) if evaluate else None
        key += (model, text, label, evaluate)
        if evaluate:
            options = {"text": text or None, "label": label, "sheet": sheet}
            result = _evaluate(model, file, options, len(table), key)
        else:
            result = _label(model, table, text, key)
        _offer(result, f"{_name(file).split('.')[0]}-labelled", key)
    except UserError as error:
        st.error(plain(naming_fields(str(error))))


def forget() -> None:
    """Drop all that was worked out from the visitor's file."""
    st.session_state.pop("upload", None)


def _label(model: Classifier, table: pd.DataFrame, text: list[str], key: tuple) -> pd.DataFrame:
    chunks: list[pd.DataFrame]  # those that are done, so that a click loses no work
    labeller, chunks = _kept("labels", key, lambda: (_labeller(model, table, text), []))
    bar = st.empty()
    while (done := len(chunks) * CHUNK) < len(table):
        bar.progress(done / len(table), f"Labelled {done:,} of {len(table):,} rows")
        chunks.append(lanes.SLOW.submit(labeller.label, table.iloc[done : done + CHUNK]).result())
    bar.empty()
    result = pd.concat(chunks)
    count = f"{len(result):,} row{'s' * (len(result) != 1)}"
    st.caption(plain(f"Labelled {count} from {listed(labeller.columns)}."))
    if note := labeller.note():
        st.warning(plain(note))
    st.dataframe(result.head(1000), height=35 * min(len(result), 7) + 38, placeholder="")
    return result


def _labeller(model: Classifier, table: pd.DataFrame, text: list[str]) -> Labeller:
    """The whole table settles which columns hold the text, since a short chunk may mislead."""
    labeller = Labeller(model, text)
    labeller.settle(table)
    return labeller


def _evaluate(
    model: Classifier, file: Any, options: dict[str, Any], total: int, key: tuple
) -> pd.DataFrame:
    load = partial(
        load_split, labels=model.labels, fields_last_first=model.encoder.backward, **options
    )
    work = _kept("marking", key, lambda: Predictions(model, _read(file, load)))
    rows.mark(work)
    skipped = total - len(work.split)
    note = [f"Rows left out for want of a text or a label: {skipped:,}."] if skipped else []
    evaluation.summary(work.scores, "rows", *note)
    view, name = st.container(horizontal=True, vertical_alignment="bottom"), file.file_id
    cell, side = confusions.matrix(
        np.array(work.scores["confusion"]), model.labels, f"{model.name}-{name}", view
    )
    with side:
        confusions.texts(work, cell, name)
    with view:
        confusions.download_errors(work)
    return work.table()


def _offer(table: pd.DataFrame, stem: str, key: tuple) -> None:
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    extension = bar.selectbox("Format", EXTENSIONS, width=130)

    def content() -> bytes:
        with _scratch(f"result{extension}") as path:
            write_table(table, path)
            return path.read_bytes()

    data = _kept("download", (*key, extension), content)
    bar.download_button(
        "Download the result", data, stem + extension, type="primary", on_click="ignore"
    )


def _kept(slot: str, key: object, make: Callable[[], T]) -> T:
    """What `make` gives, kept for this visitor until the key changes."""
    kept = st.session_state.setdefault("upload", {})
    if slot not in kept or kept[slot][0] != key:
        kept[slot] = key, make()
    return kept[slot][1]


def _read(file: Any, reader: Callable[[Path], T]) -> T:
    with _scratch(_name(file)) as path, st.spinner("Reading the file"):
        path.write_bytes(file.getvalue())
        return reader(path)


def _name(file: Any) -> str:
    """The browser chooses the name, so only its plain characters and extensions are kept."""
    return re.sub(r"[^\w.-]", "_", file.name)[-60:].strip(".") or "upload"


@contextmanager
def _scratch(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)
