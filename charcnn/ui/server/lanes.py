"""Two queues for the models' work, so that a pasted essay never holds up somebody's sentence."""

import threading
import unicodedata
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
    """A text is as long as a model reads it: NFKC makes 18 characters of the ligature U+FDFA."""
    length = len(unicodedata.normalize("NFKC", text[: SHORT_TEXT + 1]))
    return QUICK if max(length, len(text)) <= SHORT_TEXT else SLOW


def submit_turn(lane: Executor, visitor: Visitor, task: Callable[[], Any]) -> Future:
    """Add a turn to the lane. When it comes, it goes to whoever stopped typing first."""
    job: Future = Future()
    with _lock:
        _waiting[lane][job] = visitor, task
    lane.submit(_take_turn, lane)
    return job


def _take_turn(lane: Executor) -> None:
    with _lock:
        jobs = _waiting[lane]
        job = min(jobs, key=lambda job: jobs[job][0].last_key)
        _, task = jobs.pop(job)
    if job.set_running_or_notify_cancel():
        try:
            job.set_result(task())
        except Exception as error:
            job.set_exception(error)
