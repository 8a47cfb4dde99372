"""Plain words for a machine that has run out of something."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from charcnn.errors import UserError

_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
# PyTorch reports a lack of memory as a RuntimeError, in other words on each device and system.
_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc")
NO_MEMORY = (
    "There is too little memory for this run; close other programs, or choose a smaller "
    "architecture, a shorter length or fewer rows."
)


class Paused(UserError):
    """The run is sound, and can go on once the user has put something right."""


@contextmanager
def explained() -> Iterator[None]:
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
