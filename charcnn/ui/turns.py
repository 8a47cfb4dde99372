"""Whose keystroke is answered next, when a class types faster than the model can read.

It is the visitor whose last key is the oldest. Someone who has stopped is waiting to look, while
an answer to someone who is still typing would be stale on arrival.
"""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from charcnn.ui.visitor import Visitor

_waiting: dict[Executor, dict[Future, tuple[Visitor, Callable[[], Any]]]] = defaultdict(dict)
_lock = threading.Lock()


def submit(lane: Executor, visitor: Visitor, work: Callable[[], Any]) -> Future:
    """Add a turn to the lane. Who takes that turn is decided when it comes."""
    job: Future = Future()
    with _lock:
        _waiting[lane][job] = visitor, work
    lane.submit(_take_turn, lane)
    return job


def _take_turn(lane: Executor) -> None:
    with _lock:
        jobs = _waiting[lane]
        job = min(jobs, key=lambda job: jobs[job][0].last_key)
        _, work = jobs.pop(job)
    if job.set_running_or_notify_cancel():
        try:
            job.set_result(work())
        except Exception as error:
            job.set_exception(error)
