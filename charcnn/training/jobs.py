"""A run's state on disk: a folder under jobs/ that outlives the process that works on it."""

import json
import secrets
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from charcnn import paths, registry
from charcnn.data import catalogue
from charcnn.errors import UserError
from charcnn.training.run import FILES, Run

STATE_BYTES = 4096
ACTIVE = ("starting", "queued", "running")
ENDED = ("done", "stopped", "failed")  # a job that is neither active nor ended is "paused"
MAX_STARTING_SECONDS = 120  # for a new process to claim its job
_PROBING = threading.Lock()  # two threads that look at once would take each other for a worker


@dataclass(frozen=True)
class Job:
    folder: Path
    run: Run
    name: str  # of the model to be
    replaces: str | None = None  # the stamp of the model that had this name when the job was made

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.pt"

    @property
    def kernels(self) -> Path:
        return self.folder / "kernels.npy"

    @property
    def stop_file(self) -> Path:
        return self.folder / "stop"

    def may_overwrite(self) -> bool:
        """Overwriting was allowed for the model that was there, and not for any newer one."""
        return self.run.overwrite and self.replaces == _model_stamp(self.name)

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
    def claim(self, **state: str | int) -> Iterator[None]:
        """Be the one process at work on this job. The system lets go if the process dies."""
        try:
            held = FileLock(self.folder / "lock").acquire(timeout=1)
        except Timeout:
            raise UserError(f"{self.name!r} is already training in another process.") from None
        with held:
            self.mark(**state)
            yield

    def is_alive(self) -> bool:
        state = self.read("state")
        waited = (time.time_ns() - state.get("since", 0)) / 1e9
        if state.get("state") == "starting" and waited < MAX_STARTING_SECONDS:
            return True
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
        (self.folder / "job.json").unlink(missing_ok=True)  # half a job must not pass for one
        shutil.rmtree(self.folder, ignore_errors=True)


def root() -> Path:
    return paths.home() / "jobs"


def create(run: Run, background: bool = False) -> Job:
    """A new job. One for the `background` keeps its own copy of the files, as uploads need."""
    for other in root().glob("*/"):
        with suppress(OSError):  # clear what a kill left of a job that was being made or removed
            if not (other / "job.json").exists() and time.time() - other.stat().st_mtime > 3600:
                shutil.rmtree(other)
    folder = root() / f"{time.time_ns()}-{secrets.token_hex(3)}"
    folder.mkdir(mode=0o700, parents=True)
    name = run.name or new_name(run)
    job = Job(folder, anchored(run), name, _model_stamp(name))
    try:
        uploads = {option: path for option, path in _files(run).items() if path.is_file()}
        for option, path in uploads.items() if background else ():
            copy = folder / "files" / option / path.name
            copy.parent.mkdir(parents=True)
            change: dict[str, Any] = {option: str(shutil.copyfile(path, copy))}
            job = replace(job, run=replace(job.run, **change))
        (folder / "state.json").write_bytes(b" " * STATE_BYTES)
        if background:
            job.mark(state="starting", since=time.time_ns())
        job.write("job", {"run": asdict(job.run), "name": name, "replaces": job.replaces})
    except BaseException:
        job.discard()
        raise
    return job


def read(folder: Path) -> Job:
    saved = _read(folder / "job.json")
    return Job(folder, Run(**saved["run"]), saved["name"], saved.get("replaces"))


def every() -> list[Job]:
    """Oldest first."""
    jobs = []
    for folder in sorted(root().glob("*/")):
        with suppress(KeyError, TypeError):  # it is being made or removed just now
            jobs.append(read(folder))
    return jobs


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
    """Students may see a model's name, so it tells of a catalogue set but never of a file."""
    public = catalogue.find(run.data) and "data" not in _files(run)
    name = f"{run.arch}-{secrets.token_hex(3)}"
    return f"{registry.safe_name(run.data)}-{name}" if public else name


def file_hashes(run: Run) -> dict[str, str]:
    """A hash of each file that a run reads beside its rows, by option."""
    files = _files(run)
    return {key: paths.sha256(files[key]) for key in ("thesaurus", "vectors") if key in files}


def _files(run: Run) -> dict[str, Path]:
    """The options that name a file or a folder of rows, and not something built in."""
    given = {option: value for option in FILES if (value := getattr(run, option))}
    whole = {option: Path(value).expanduser().absolute() for option, value in given.items()}
    return {
        option: path
        for option, path in whole.items()
        if path.is_file() or (path.is_dir() and option in ("data", "test"))
    }


def _model_stamp(name: str) -> str:
    """What tells the model that has this name now from any that takes it later."""
    named = [f for other, f in registry.folders().items() if other.casefold() == name.casefold()]
    return repr(paths.stamp(*(folder / registry.CARD for folder in named)))


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
