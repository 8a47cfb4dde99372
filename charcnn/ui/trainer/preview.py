"""What the tab shows before a run starts: the first rows and the audit."""

import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from charcnn.data import catalogue
from charcnn.data.audit import audit, findings
from charcnn.data.layout import Reading
from charcnn.data.sources import read_source
from charcnn.data.tables import Table, sheet_names
from charcnn.errors import UserError
from charcnn.figures.saliency import escape
from charcnn.training.run import Run
from charcnn.ui.trainer import look

ROWS, COLUMNS, CHARACTERS = 5, 12, 160  # the most that is shown of a table and of a cell
_AUDITING = threading.Lock()
_audit = lru_cache(maxsize=8)(audit)  # an upload's path changes with its content


def of_data(run: Run) -> str:
    """The first rows, with the chosen columns marked, and the audit's findings."""
    if downloads(run.data):
        return look.paragraph(f"{run.data} is downloaded when you press Train. Stop cancels it.")
    notice: list[str] = []
    rows, roles = pd.DataFrame(), {}
    with look.mistakes(notice):
        rows = _first_rows(run.data, **run.reading() | {"text": None, "label": None})
        report = audited(run)
        columns = report["columns"]
        roles = dict.fromkeys(columns["text"], "text") | {columns["label"]: "label"}
        points = "".join(f"<li>{escape(finding)}</li>" for finding in findings(report))
        notice.append(f"<ul>{points}</ul>")
    return _table(rows, roles) + "".join(notice)


def downloads(data: str) -> bool:
    entry = catalogue.find(data)
    return bool(entry and entry.hub) and not catalogue.is_available(data)


def sheets_of(file: str) -> list[str]:
    with suppress(UserError):
        return sheet_names(file)
    return []


def audited(run: Run) -> dict[str, Any]:
    with _AUDITING:  # a large table should be read once
        return _audit(run.data, run.test, **run.reading() | {"text": tuple(run.text or ())})


@lru_cache(maxsize=8)
def _first_rows(data: str, **layout: Any) -> pd.DataFrame:
    if Path(data).is_file():
        return next(Table(data, Reading(**layout)).chunks()).head(ROWS).copy(deep=True)
    return read_source(data).parts["train"].split.rows.head(ROWS).copy(deep=True)


def _table(rows: pd.DataFrame, roles: dict[str, str]) -> str:
    shown = [name for i, name in enumerate(rows) if i < COLUMNS or name in roles]
    marks = {name: f" <small>{role}</small>" for name, role in roles.items()}
    head = "<th>Row</th>" + "".join(
        f"<th>{_cell(name)}{marks.get(name, '')}</th>" for name in shown
    )
    body = "".join(
        f"<tr><td>{number}</td>{''.join(f'<td dir=auto>{_cell(cell)}</td>' for cell in row)}</tr>"
        for number, *row in rows[shown].itertuples(name=None)
    )
    return f'<div class="scroll"><table><tr>{head}</tr>{body}</table></div>' if shown else ""


def _cell(text: str) -> str:
    return escape(text if len(text) <= CHARACTERS else f"{text[:CHARACTERS]}…")
