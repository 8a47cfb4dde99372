"""A page's wait for its turn in a lane. The visitor may lose the model meanwhile."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import streamlit as st

from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.saliency import Explanation
from charcnn.ui.picker import confirm
from charcnn.ui.server import lanes
from charcnn.ui.widgets import notice, said

T = TypeVar("T")


def explain(model: Classifier, text: str, **question: Any) -> Explanation:
    why = lanes.for_text(text).submit(model.explain, text, **question).result()
    confirm(model)
    return why


def classify(model: Classifier, text: str) -> tuple[str | None, float]:
    """The label, if the text gets one, and its probability."""
    (label,), (probabilities,) = lanes.for_text(text).submit(model.classify, [text]).result()
    confirm(model)
    return label, float(probabilities.max())


def can_read(model: Classifier, text: str) -> bool:
    """If the model cannot, this draws the Playground's notice."""
    readable = classify(model, text)[0] is not None
    if not readable and text.strip():
        notice(explain(model, text).note or "")
    return readable


def slowly(task: Callable[..., T], model: Classifier, *args: Any) -> T:
    result = lanes.SLOW.submit(task, model, *args).result()
    confirm(model)
    return result


def newest(task: Callable[..., T], model: Classifier, *args: Any) -> T | None:
    """Like `slowly`, but a newer request replaces one that still waits, and a refusal is shown."""
    key, request = f"job {task.__name__}", (model, *args)
    asked, job = st.session_state.get(key, (None, None))
    if asked != request:
        if job:
            job.cancel()
        job = lanes.SLOW.submit(task, *request)
        st.session_state[key] = request, job
    try:
        with st.spinner("Working…"):
            result = job.result()
    except UserError as error:
        st.info(said(error))
        return None
    except CancelledError:
        st.stop()  # a newer run of the page has taken over
    confirm(model)
    return result


def one_by_one(
    tasks: Sequence[Callable[[], T]], models: Sequence[Classifier], doing: str
) -> list[T]:
    """Each task's result. Others' work can go between two tasks, and a long wait gets a bar."""
    bar, started, results = st.empty(), time.monotonic(), []
    for i, task in enumerate(tasks):
        if time.monotonic() - started > 0.2:
            bar.progress(i / len(tasks), doing)
        results.append(lanes.SLOW.submit(task).result())
    bar.empty()
    for model in models:
        confirm(model)
    return results
