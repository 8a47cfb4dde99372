"""A data set's audit, and some of its rows."""

from typing import Any

import pandas as pd
import streamlit as st

from charcnn.data.audit import audit
from charcnn.data.labels import respell
from charcnn.data.sources import read_source
from charcnn.ui import rows

EXAMPLES = 20  # rows of each class


def audited(name: str) -> tuple[dict[str, Any], pd.DataFrame]:
    """The audit of a named set that is on this computer, and a few training rows of each class."""
    return _audited(name, rows.stamp(name))


def copies_table(examples: list[dict[str, Any]]) -> pd.DataFrame:
    """The audit's examples of repeated or conflicting texts."""
    table = pd.DataFrame(examples, columns=["copies", "labels", "text", "rows"])
    table["labels"] = [", ".join(labels) for labels in table["labels"]]
    table["rows"] = [", ".join(map(str, numbers)) for numbers in table["rows"]]
    return table.rename(columns=str.title)


@st.cache_resource(max_entries=8, show_spinner="Auditing the rows", show_time=True)
def _audited(name: str, files: list) -> tuple[dict[str, Any], pd.DataFrame]:
    report, train = audit(name), read_source(name).parts["train"].split
    labels = respell(train.labels, list(report["labels"]), "The data", "the data")
    table = pd.DataFrame({"Row": train.rows.index, "Label": labels, "Text": train.texts})
    return report, table.sample(frac=1, random_state=0).groupby("Label").head(EXAMPLES)
