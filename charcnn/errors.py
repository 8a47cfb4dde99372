"""The errors that users are meant to read."""

import errno
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
# PyTorch reports a lack of memory as a RuntimeError, in other words on each device and system.
_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
NO_MEMORY = (
    "There is too little memory for this run; close other programs, or choose a smaller "
    "architecture, a shorter length or fewer rows."
)


class UserError(ValueError):
    """A mistake that the user can fix. Its message is one sentence that says how."""


def choose(what: str, name: str, table: Mapping[str, T]) -> T:
    """Look a user's choice up in a table, or list what they could have chosen."""
    if name not in table:
        raise UserError(f"There is no {what} {name!r}; choose from: {', '.join(table)}.")
    return table[name]


class Paused(UserError):
    """The run is sound, and can go on once the user has put something right."""


@contextmanager
def resource_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK:
            raise
        raise Paused(
            f"The disk is full or cannot be written to ({error.strerror}); free some space."
        ) from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(words in str(error) for words in _MEMORY):
            raise
        raise Paused(NO_MEMORY) from error
