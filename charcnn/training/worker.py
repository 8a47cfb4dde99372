"""A background job's process. One thread trains; the main one watches for Stop and for the app.

Stop therefore never waits for a slow step, and needs no signal. PyTorch is imported by the
training thread, so a job that only waits in the queue takes little memory.
"""

import os
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
from filelock import FileLock

from charcnn.errors import Paused, UserError, resource_errors
from charcnn.training import jobs

if TYPE_CHECKING:
    from charcnn.training.finishing import Finished
    from charcnn.training.training import Training

POLL = 0.05  # seconds
MEASURING = 0.5  # seconds that a stopped job may spend on its card's figures


class Worker:
    def __init__(self, job: jobs.Job, app: psutil.Process) -> None:
        self.job, self.app = job, app
        self.since = time.time_ns()
        self.turn = FileLock(jobs.root() / "turn.lock", thread_local=False)
        self.stopping = threading.Event()
        self.training: Training | None = None  # once it has learnt something

    def work(self) -> dict[str, str]:
        """Train until the end or until Stop, store the model, and say how it went."""
        self.job.mark(state="queued", since=self.since)
        finished = watch(self._train, self.app, (self.job.folder / "stop").exists)
        if finished:
            return {"state": "done", "model": finished.store(self.job.name).name}
        self.stopping.set()
        if self.training:
            from charcnn.training.finishing import measure

            model = measure(self.training, seconds=MEASURING).store(self.job.name)
            return {"state": "stopped", "model": model.name}
        if self.job.checkpoint.exists():
            raise Paused("It was stopped before it had started again; its checkpoint is kept.")
        return {"state": "stopped", "message": "It had no model yet."}

    def _train(self) -> "Finished | None":
        while any(self._is_behind(other) for other in jobs.every()):
            time.sleep(4 * POLL)
        self.turn.acquire()
        self.job.mark(state="running", since=self.since)
        from charcnn.training import finishing, runner
        from charcnn.training.monitor import Monitor

        with runner.prepared(self.job) as training:
            monitor = Monitor(self.job, training)
            for _ in runner.checkpointed(training, self.job):
                self.training = training
                if self.stopping.is_set():
                    return None
                monitor.after_step()
            self.training = training
            return finishing.measure(training)

    def _is_behind(self, other: jobs.Job) -> bool:
        return other.read("state").get("since", self.since) < self.since and other.is_alive()


def watch(task: Callable[[], Any], app: psutil.Process, stop: Callable[[], bool] = bool) -> Any:
    """The task's result, or None as soon as `stop` says so. This process ends with the app."""
    running = ThreadPoolExecutor(1).submit(task)
    while not wait([running], POLL).done:
        if not app.is_running() or app.status() == psutil.STATUS_ZOMBIE:
            raise psutil.NoSuchProcess(app.pid)
        if stop():
            return None
    return running.result()


def train(folder: str, app: psutil.Process) -> None:
    job = jobs.read(Path(folder))
    with job.claim():
        worker = Worker(job, app)
        try:
            with resource_errors():
                ending = worker.work()
        except UserError as error:
            state = "paused" if isinstance(error, Paused) else "failed"
            ending = {"state": state, "message": str(error)[:300]}
        except psutil.NoSuchProcess:
            raise
        except Exception as error:
            traceback.print_exc()
            ending = {"state": "paused", "message": f"Something went wrong: {error!r}"[:300]}
        job.mark(**ending)
        if ending["state"] != "paused":
            shutil.rmtree(job.folder / "files", ignore_errors=True)
            for file in job.folder.glob("checkpoint.*"):
                with suppress(OSError):  # on Windows, if the other thread is writing it
                    file.unlink()
        os._exit(0)  # the locks go with the process, so the next job never overlaps this one


def main(app: str, folder: str) -> None:
    # The app comes first. On Linux this holds for the threads that are started afterwards.
    me = psutil.Process()
    me.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", min(me.nice() + 5, 19)))
    try:
        train(folder, psutil.Process(int(app)))
    except (KeyboardInterrupt, psutil.NoSuchProcess, UserError):
        os._exit(1)  # without waiting for the training thread; the job can be resumed


if __name__ == "__main__":
    main(*sys.argv[1:])
