"""Where the app's own files and the user's are, and writing a file whole or not at all."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP_ROOT / "assets"
PAUSES = (0.01, 0.05, 0.2, 0.5)  # seconds between tries at renaming


def home() -> Path:
    """The folder for trained models, jobs and downloads. It may not exist yet."""
    folder = os.environ.get("CHARCNN_HOME") or platformdirs.user_data_dir("charcnn", False)
    return Path(folder).expanduser().resolve()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A draft to write to. It takes the place of `path` if the block ends without an error."""
    draft = path.with_name(f"{path.name[:50]}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
        _rename(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(content)


def _rename(draft: Path, path: Path) -> None:
    # Windows refuses while any program, such as the app or a virus scanner, reads either file.
    for pause in PAUSES:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)


def stamp(*files: Path) -> tuple[tuple[int, int, int], ...]:
    """A cache key that changes when any of the files is written, replaced or removed."""
    stamps = []
    for file in files:
        try:
            about = file.stat()
            stamps.append((about.st_ino, about.st_size, about.st_mtime_ns))
        except OSError:
            stamps.append((0, 0, 0))
    return tuple(stamps)


def downloads() -> Path:
    return home() / "downloads"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep_download(name: str, content: bytes) -> Path:
    downloads().mkdir(parents=True, exist_ok=True)
    write_atomically(downloads() / name, content)
    return downloads() / name
