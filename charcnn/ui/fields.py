"""The app's fields for the options that say how a table is read. Both uploads have them."""

import re

NAMES = {
    "text": "Text columns",
    "label": "Label column",
    "sheet": "Sheet",
    "header_row": "Header row",
    "no_header": "No header",
    "sep": "Separator",
    "charset": "Charset",
    "raw": "Leave cells as they are",
}
# The usual ones. Any other can be typed.
CHARSETS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "gb18030", "shift-jis")


def naming_fields(message: str) -> str:
    """A message with the app's fields in place of the command line's options."""
    for option, name in NAMES.items():
        message = re.sub(rf"--{option.replace('_', '-')}\b", f"“{name}”", message)
    return message
