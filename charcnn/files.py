"""Writing a file so that it appears whole or not at all."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PAUSES = (0.01, 0.05, 0.2, 0.5)  # seconds between tries at renaming


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A draft to write to. It takes the place of `path` if the block ends without an error."""
    draft = path.with_name(f"{path.name[:50]}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
        _rename(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with whole(path) as draft:
        draft.write_bytes(content)


def _rename(draft: Path, path: Path) -> None:
    # Windows refuses while any program, such as the app or a virus scanner, reads either file.
    for pause in PAUSES:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    draft.replace(path)
