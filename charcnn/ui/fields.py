"""The app's fields for the command line's options, so that a message names what a page offers."""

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
    "vectors": "Word vectors",
}
# Advice that only a command line can follow, and what the app offers in its place.
ADVICE = {
    "; give a file.": "; upload some under “Your own file” on the Evaluation page.",
    " or overwrite it.": ", or delete that model first.",
    ", or allow the copies with --keep-overlap.": ".",
    "give --thesaurus the path of": "install",
}
# The usual ones. Any other can be typed.
CHARSETS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "gb18030", "shift-jis")


def naming_fields(message: str) -> str:
    """A message with the app's fields in place of the command line's options."""
    for advice, offer in ADVICE.items():
        message = message.replace(advice, offer)
    for option, name in NAMES.items():
        message = re.sub(rf"--{option.replace('_', '-')}\b", f"“{name}”", message)
    return message
