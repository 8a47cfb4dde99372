"""The app's fields for the options that say how a table is read."""

import re

_FIELDS = {"--text": "“Text columns”", "--label": "“Label column”", "--sheet": "“Sheet”"}


def naming_fields(message: str) -> str:
    """A message with the app's fields in place of the command line's options."""
    return re.sub("|".join(_FIELDS), lambda option: _FIELDS[option[0]], message)
