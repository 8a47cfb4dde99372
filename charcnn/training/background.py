"""Jobs that train in a process of their own, one at a time, while the app carries on."""

import os
import subprocess
import sys
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from charcnn import registry
from charcnn.errors import UserError, resource_errors
from charcnn.training import jobs
from charcnn.training.jobs import Job
from charcnn.training.run import Run

ACTIVE = ("queued", "running")
INTERRUPTED = "Its process ended: the app was closed, or the system ran short of memory."
_STARTING = threading.RLock()


def submit(run: Run) -> Job:
    """Queue a run. If the same run is queued or running already, that job is returned."""
    with _STARTING, resource_errors():
        for job, state in listed():
            if state["state"] in ACTIVE and job.read("asked") == asdict(run):
                return job
            if state["state"] in ACTIVE and job.name.casefold() == (run.name or "").casefold():
                raise UserError(f"A job is training {job.name!r} already; choose another name.")
        if run.name is not None:
            registry.free_folder(run.name, run.overwrite)
        for job, state in listed():
            if state["state"] in jobs.ENDED:
                job.discard()  # it was only kept to say how it ended
        job = jobs.create(run, copy_files=True)
        job.write("asked", asdict(run))
        start(job)
        return job


def start(job: Job) -> None:
    """Give a new or unfinished job its process, which waits for its turn."""
    with _STARTING:
        if not job.can_resume():
            return
        (job.folder / "stop").unlink(missing_ok=True)
        before = job.read("state")
        process = _spawn(job)
        threading.Thread(target=process.wait, daemon=True).start()  # or it lingers as a zombie
        while process.poll() is None and job.read("state") in (before, {}):
            time.sleep(0.02)


def stop(job: Job) -> None:
    """Ask the job to store its best model so far and end."""
    if job.is_alive():
        (job.folder / "stop").touch()


def listed() -> list[tuple[Job, dict[str, Any]]]:
    """Each job with its state, oldest first. Those running on a command line are left out."""
    found = []
    for job in jobs.every():
        alive, state = job.is_alive(), job.read("state")
        if not alive and state.get("state") in (None, *ACTIVE):
            state = {"state": "paused", "message": INTERRUPTED}
        if state:
            found.append((job, state))
    return found


def _spawn(job: Job) -> subprocess.Popen[bytes]:
    # OpenMP's threads spin while they wait, so one too many slows the app twentyfold.
    me = psutil.Process()
    usable = len(me.cpu_affinity()) if hasattr(me, "cpu_affinity") else os.cpu_count() or 1
    spare = max(min(usable - 1, psutil.cpu_count(logical=False) or 1), 1)
    here = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]  # if not installed
    environment = {"OMP_NUM_THREADS": str(spare)} | dict(os.environ)
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, here))
    worker = ["-m", "charcnn.training.worker", str(os.getpid()), str(job.folder)]
    command = [sys.executable, "-P", *worker]
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
