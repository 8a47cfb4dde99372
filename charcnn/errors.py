"""The one error that users are meant to read."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class UserError(ValueError):
    """A mistake that the user can fix. Its message is one sentence that says how."""


def choose(what: str, name: str, table: Mapping[str, T]) -> T:
    """Look a user's choice up in a table, or list what they could have chosen."""
    if name not in table:
        raise UserError(f"There is no {what} {name!r}; choose from: {', '.join(table)}.")
    return table[name]
