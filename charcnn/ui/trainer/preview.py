"""What the tab shows before a run starts: the first rows and the audit."""

import threading
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from charcnn.data.audit import audit, findings
from charcnn.data.sources import read_source
from charcnn.data.tables import read_chunks, sheet_names
from charcnn.errors import UserError
from charcnn.figures.saliency import escape
from charcnn.training.run import Run
from charcnn.ui.trainer import look

ROWS, COLUMNS, CHARACTERS = 5, 12, 160  # the most that is shown of a table and of a cell
_AUDITING = threading.Lock()


def of_data(run: Run) -> str:
    """The first rows, with the chosen columns marked, and the audit's findings."""
    notice: list[str] = []
    rows, roles = pd.DataFrame(), {}
    with look.mistakes(notice):
        rows = _first_rows(run.data, run.sheet)
        report = audited(run)
        columns = report["columns"]
        roles = dict.fromkeys(columns["text"], "text") | {columns["label"]: "label"}
        points = "".join(f"<li>{escape(finding)}</li>" for finding in findings(report))
        notice.append(f"<ul>{points}</ul>")
    return _table(rows, roles) + "".join(notice)


def columns_of(file: str, sheet: str | None) -> list[str]:
    with suppress(UserError):  # `of_data` reports it
        return list(_first_rows(file, sheet))
    return []


def sheets_of(file: str) -> list[str]:
    with suppress(UserError):
        return sheet_names(file)
    return []


def audited(run: Run) -> dict[str, Any]:
    with _AUDITING:  # the estimate asks too, and a large table should be read once
        return _audit(run.data, run.test, tuple(run.text or ()), run.label, run.sheet)


@lru_cache(maxsize=8)  # an upload's path changes with its content
def _audit(
    data: str, test: str | None, text: tuple[str, ...], label: str | None, sheet: str | None
) -> dict[str, Any]:
    return audit(data, test, text=text or None, label=label, sheet=sheet)


@lru_cache(maxsize=8)
def _first_rows(data: str, sheet: str | None) -> pd.DataFrame:
    if not Path(data).is_file():
        return read_source(data).parts["train"].split.rows.head(ROWS).copy(deep=True)
    with closing(read_chunks(data, sheet)) as chunks:  # type: ignore[type-var]
        return next(chunks, pd.DataFrame()).head(ROWS).copy(deep=True)


def _table(rows: pd.DataFrame, roles: dict[str, str]) -> str:
    shown = [name for i, name in enumerate(rows) if i < COLUMNS or name in roles]
    marks = {name: f" <small>{role}</small>" for name, role in roles.items()}
    head = "".join(f"<th>{_cell(name)}{marks.get(name, '')}</th>" for name in shown)
    body = "".join(
        f"<tr>{''.join(f'<td dir=auto>{_cell(cell)}</td>' for cell in row)}</tr>"
        for row in rows[shown].to_numpy()
    )
    return f'<div class="scroll"><table><tr>{head}</tr>{body}</table></div>' if shown else ""


def _cell(text: str) -> str:
    return escape(text[:CHARACTERS] + "…" * (len(text) > CHARACTERS))
