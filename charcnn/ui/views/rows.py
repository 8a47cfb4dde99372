"""Getting a data set's rows to a page, and working through them while a bar shows progress."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st

from charcnn import held_out
from charcnn.analysis.predictions import Predictions
from charcnn.classifier import Classifier
from charcnn.data import catalogue
from charcnn.errors import UserError
from charcnn.training.finishing import TRAIN_ROWS
from charcnn.ui.server import access, lanes, visitor
from charcnn.ui.widgets import plain

T = TypeVar("T")


def is_missing(model: Classifier, split: str = "test") -> bool:
    """Whether the model's data set has yet to be fetched. Asking for its rows would download it."""
    about = model.card["data"]
    kept = split == "test" and model.folder and (model.folder / held_out.FILE).is_file()
    return about["catalogue"] and not kept and not catalogue.is_available(about["name"])


def predictions(model: Classifier, split: str = "test") -> Predictions:
    """The model's rows and as many answers as have been worked out. Visitors share the work."""
    name = model.card["data"]["name"]
    if is_missing(model, split):
        raise UserError(f"The rows of {name} are not on this computer.")
    me = visitor.current()
    return _predictions(id(model), split, me.teacher, stamp(name), model, me)


def mark(work: Predictions, actual: int | None = None) -> None:
    """Finish one class, or all. A click interrupts this, and nothing that is done is lost."""
    bar, total = st.empty(), len(work.split)
    while not work.is_done(actual):
        done = work.count()
        bar.progress(done / total, f"{plain(work.model.name)} has read {done:,} of {total:,} texts")
        lanes.SLOW.submit(work.step, actual or 0).result()
    bar.empty()


def in_turn(tasks: Sequence[Callable[[], T]], doing: str) -> list[T]:
    """Each task's result. Others' work can go between two tasks, and a long wait gets a bar."""
    bar, started, found = st.empty(), time.monotonic(), []
    for i, task in enumerate(tasks):
        if time.monotonic() - started > 0.2:
            bar.progress(i / len(tasks), doing)
        found.append(lanes.SLOW.submit(task).result())
    bar.empty()
    return found


def offer_download(name: str) -> None:
    """One button that fetches a set of the catalogue, or a sentence on why there is none."""
    entry = catalogue.find(name)
    if not visitor.current().teacher:
        st.caption("The teacher can add them.")
    elif entry and entry.hub is None:
        try:
            catalogue.download(name)  # with no source, this only says which files to supply
        except UserError as error:
            st.caption(plain(str(error)))
    elif entry and st.button(f"Download {plain(name)}", icon=":material/download:", type="primary"):
        try:
            with st.spinner("Downloading from the Hugging Face Hub", show_time=True):
                catalogue.download(name)
        except UserError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()


def stamp(name: str) -> list[tuple[str, int]]:
    """Changes when a local data set's files do."""
    files = (path for shards in catalogue.local_files(name).values() for path in shards)
    return [(str(path), path.stat().st_mtime_ns) for path in files]


@st.cache_resource(max_entries=16, show_spinner="Opening the rows")
def _predictions(
    identity: int, split: str, teacher: bool, files: list, _model: Classifier, _me: visitor.Visitor
) -> Predictions:
    """The first four arguments are the key. It has `teacher` since that decides who gets rows."""
    return Predictions(
        _model, access.rows(_me, _model, split), TRAIN_ROWS if split == "train" else None
    )
