"""A file of events that only grows, so that a crash can spoil nothing that was written before."""

import errno
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def read(path: Path) -> list[Event]:
    """The events in their order, without any line that a crash has cut short."""
    events = []
    for line in path.read_bytes().split(b"\n") if path.exists() else []:
        with suppress(ValueError):
            events.append(json.loads(line))
    return events


def append(path: Path, event: Event) -> None:
    """Return once the event is on the disk. Otherwise raise OSError, and leave none of it."""
    line = b"\n" + json.dumps(event).encode()  # so that it never joins a line that was cut short
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        try:
            if file.write(line) < len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
