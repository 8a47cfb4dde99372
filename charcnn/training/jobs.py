"""A run's state on disk: a folder under jobs/ that outlives the process that works on it."""

import json
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from filelock import FileLock, Timeout

from charcnn import paths, registry
from charcnn.data import catalogue
from charcnn.errors import UserError
from charcnn.training.run import FILES, Run

STATE_BYTES = 4096
ENDED = ("done", "stopped", "failed")  # a job may also be "queued", "running" or "paused"
_PROBING = threading.Lock()  # two threads that look at once would take each other for a worker


@dataclass(frozen=True)
class Job:
    folder: Path
    run: Run
    name: str  # of the model to be

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def kernels(self) -> Path:
        return self.folder / "kernels.npy"

    def read(self, part: str) -> dict[str, Any]:
        """One of the job's JSON files; empty if it has not been written."""
        return _read(self.folder / f"{part}.json")

    def write(self, part: str, content: dict[str, Any]) -> None:
        paths.write_atomically(self.folder / f"{part}.json", json.dumps(content).encode())

    def mark(self, **state: str | int) -> None:
        """Say how the job stands, in space that was set aside, so a full disk can be reported."""
        with (self.folder / "state.json").open("r+b") as file:
            file.write(json.dumps(state).encode().ljust(STATE_BYTES))

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Be the one process at work on this job. The system lets go if the process dies."""
        try:
            held = FileLock(self.folder / "lock").acquire(timeout=1)
        except Timeout:
            raise UserError(f"{self.name!r} is already training in another process.") from None
        with held:
            self.mark()
            yield

    def is_alive(self) -> bool:
        with _PROBING, suppress(FileNotFoundError):
            try:
                if self.folder.is_dir():
                    FileLock(self.folder / "lock").acquire(blocking=False).lock.release()
            except Timeout:
                return True
        return False

    def can_resume(self) -> bool:
        return not self.is_alive() and self.read("state").get("state") not in ENDED

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def root() -> Path:
    return paths.home() / "jobs"


def create(run: Run, copy_files: bool = False) -> Job:
    """A new job. With `copy_files` it keeps its own copy of the files, as uploads need."""
    folder = root() / f"{time.time_ns()}-{secrets.token_hex(3)}"
    folder.mkdir(mode=0o700, parents=True)
    job = Job(folder, anchored(run), run.name or new_name(run))
    try:
        for option, path in _files(run).items() if copy_files else ():
            copy = folder / "files" / option / path.name
            copy.parent.mkdir(parents=True)
            change: dict[str, Any] = {option: str(shutil.copyfile(path, copy))}
            job = replace(job, run=replace(job.run, **change))
        (folder / "state.json").write_bytes(b" " * STATE_BYTES)
        job.write("job", {"run": asdict(job.run), "name": job.name})
    except BaseException:
        job.discard()
        raise
    return job


def read(folder: Path) -> Job:
    saved = _read(folder / "job.json")
    return Job(folder, Run(**saved["run"]), saved["name"])


def every() -> list[Job]:
    """Oldest first."""
    found = []
    for folder in sorted(root().glob("*/")):
        with suppress(KeyError, TypeError):  # it is being made or removed just now
            found.append(read(folder))
    return found


def unfinished(name: str | None = None) -> Job:
    """The latest job that can be resumed, or the latest of this name."""
    waiting = {job.name: job for job in every() if job.can_resume()}
    if not waiting:
        raise UserError("There is no unfinished run to resume; start one with charcnn train DATA.")
    if name and name not in waiting:
        raise UserError(f"No unfinished run is called {name!r}; choose from: {', '.join(waiting)}.")
    return waiting[name] if name else max(waiting.values(), key=lambda job: job.folder)


def unfinished_like(run: Run) -> list[Job]:
    return [job for job in every() if job.run == anchored(run) and job.can_resume()]


def anchored(run: Run) -> Run:
    """The run with whole paths, so that it can be resumed from any folder."""
    whole: dict[str, Any] = {option: str(path) for option, path in _files(run).items()}
    return replace(run, **whole)


def new_name(run: Run) -> str:
    data = PurePath(run.data).name.lstrip(".").split(".")[0]
    return f"{registry.safe_name(data[:40])}-{run.arch}-{secrets.token_hex(3)}"


def _files(run: Run) -> dict[str, Path]:
    """The options that name a file or a folder, not a data set."""
    given = {option: value for option in FILES if (value := getattr(run, option))}
    return {
        option: path
        for option, value in given.items()
        if (path := Path(value).expanduser().absolute()).is_file()
        or (path.is_dir() and not catalogue.find(value))
    }


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
