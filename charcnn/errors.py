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
    """Turn a full disk, a locked file, too little memory or too old a GPU into a sentence."""
    try:
        yield
    except PermissionError as error:
        raise Paused(
            f"A file is locked or read-only ({error}); close what is using it, or allow writing."
        ) from error
    except OSError as error:
        if error.errno not in _DISK:
            raise
        raise Paused(
            f"The disk is full or cannot be written to ({error.strerror}); free some space."
        ) from error
    except MemoryError as error:
        raise Paused(NO_MEMORY) from error
    except RuntimeError as error:
        if any(words in str(error) for words in _MEMORY):
            raise Paused(NO_MEMORY) from error
        if "no kernel image is available" in str(error).lower():
            raise UserError(
                "This build of PyTorch cannot use this GPU; train with --device cpu."
            ) from error
        raise
