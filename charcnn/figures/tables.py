"""Rows of text as an HTML table. Unlike a data frame's cells, its texts wrap and can be read."""

import pandas as pd

from charcnn.figures.saliency import escape

MAX_LENGTH = 2000  # characters of a cell


def rows(table: pd.DataFrame) -> str:
    head = "".join(f"<th>{escape(str(name))}</th>" for name in table.columns)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in table.itertuples(index=False))
    return f'<div class="cc-rows" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'


def _cell(value: object) -> str:
    text = str(value)
    return f'<td dir="auto">{escape(text[:MAX_LENGTH])}{"…" if text[MAX_LENGTH:] else ""}</td>'
