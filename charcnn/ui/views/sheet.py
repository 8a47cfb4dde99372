"""An uploaded table under the fields that say how to read it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from charcnn.data.tables import Table, sheet_names
from charcnn.errors import UserError, resource_errors
from charcnn.ui.views.upload import (
    cached,
    field_keywords,
    layout_fields,
    read_table,
    safe_name,
    scratch_file,
)
from charcnn.ui.widgets import said


def uploaded(
    file: Any,
    then: Callable[[Table, pd.DataFrame], None],
    find_label: Callable[[pd.DataFrame], str | None] | None = None,
) -> None:
    """`then` gets the table while it is on disk. With `find_label`, labels are optional."""
    with scratch(safe_name(file)) as path:
        upload = file.file_id
        path.write_bytes(file.getvalue())
        reading = layout_fields(upload, cached("sheets", upload, lambda: sheet_names(path)))
        table, frame = cached("table", (upload, reading), lambda: read_table(path, reading))
        table.path = path  # the same bytes, in this run's scratch folder

        bar = st.container(horizontal=True, vertical_alignment="bottom")
        names, scope = table.columns, f"{upload} {table.columns}"
        text = bar.multiselect(options=names, **field_keywords("text", scope))
        field = field_keywords("label", scope)
        if find_label:
            field["placeholder"] = "None"
            st.session_state.setdefault(field["key"], find_label(frame))
        label = bar.selectbox(options=names, index=None, **field)
        table.reading = replace(reading, text=text, label=label)
        then(table, frame)


@contextmanager
def scratch(name: str) -> Iterator[Path]:
    """A file that lasts as long as the block. A refusal inside the block is shown in its place."""
    try:
        with resource_errors(), scratch_file(name) as path:
            yield path
    except UserError as error:
        st.error(said(error))
