"""Which of the teacher's own models students may use."""

import json
import threading
from pathlib import Path

from charcnn import library, paths, registry
from charcnn.errors import choose
from charcnn.paths import write_atomically

_writing = threading.Lock()


def published() -> dict[str, Path]:
    """The folders of the published models, by name. A model whose files changed is not one."""
    stamps = _read()
    return {
        name: folder
        for name, folder in library.own().items()
        if name in stamps and stamps[name] == stamp(folder)
    }


def publish(name: str) -> None:
    folder = choose("model of your own called", name, library.own())
    files = stamp(folder)
    registry.read_card(folder)  # refuses a damaged one
    with _writing:
        _write(_read() | {name: files})


def unpublish(name: str) -> None:
    with _writing:
        _write({other: files for other, files in _read().items() if other != name})


def stamp(folder: Path) -> list[list[int]]:
    """What tells these very files from others that may come to lie under the same name."""
    files = [folder / registry.CARD, folder / registry.WEIGHTS]
    try:
        return [[about.st_ino, about.st_size, about.st_mtime_ns] for about in map(Path.stat, files)]
    except OSError:
        return []


def _read() -> dict[str, list]:
    try:
        stamps = json.loads(_record().read_bytes())
        return {name: files for name, files in stamps.items() if files}
    except (OSError, ValueError, AttributeError):
        return {}  # a missing or damaged record publishes nothing


def _write(stamps: dict[str, list]) -> None:
    paths.home().mkdir(parents=True, exist_ok=True)
    write_atomically(_record(), json.dumps(stamps).encode())


def _record() -> Path:
    return paths.home() / "published.json"
