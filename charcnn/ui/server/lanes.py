"""Two queues for the models' work, so that a pasted essay never holds up somebody's sentence."""

import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from charcnn.ui.server.visitor import Visitor

SHORT_TEXT = 200
QUICK = ThreadPoolExecutor(1, "quick")
SLOW = ThreadPoolExecutor(1, "slow")
_waiting: dict[Executor, dict[Future, tuple[Visitor, Callable[[], Any]]]] = defaultdict(dict)
_lock = threading.Lock()


def for_text(text: str) -> ThreadPoolExecutor:
    return QUICK if len(text) <= SHORT_TEXT else SLOW


def submit_turn(lane: Executor, visitor: Visitor, work: Callable[[], Any]) -> Future:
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
