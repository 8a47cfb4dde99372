"""Rows of text as HTML. Unlike a data frame's cells, these wrap and can be read."""

from collections.abc import Sequence

import pandas as pd

from charcnn.analysis.occurrences import Occurrences
from charcnn.figures.saliency import escape

MAX_LENGTH = 2000  # characters of a cell


def rows(table: pd.DataFrame) -> str:
    head = "".join(f"<th>{escape(str(name))}</th>" for name in table.columns)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in table.itertuples(index=False))
    return f'<div class="cc-rows" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'


def occurrences(classes: Sequence[Occurrences]) -> str:
    """For each class, how many of its rows hold a word, and the word in a few of them."""
    html = ""
    for one in classes:
        share = f"{one.count:,} of {one.total:,} rows ({one.count / one.total:.1%})"
        examples = "".join(
            f'<div dir="auto">{escape(before)}<mark>{escape(word)}</mark>{escape(after)}</div>'
            for before, word, after in one.examples
        )
        html += f'<b>{escape(one.label)}</b> · {share}<div class="cc-phrases">{examples}</div>'
    return f'<div class="cc-rows" tabindex="0" data-testid="occurrences">{html}</div>'


def _cell(value: object) -> str:
    text = str(value)
    return f'<td dir="auto">{escape(text[:MAX_LENGTH])}{"…" if text[MAX_LENGTH:] else ""}</td>'
