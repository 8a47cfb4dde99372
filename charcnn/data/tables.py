"""The one module that reads users' files."""

from pathlib import Path

import pandas as pd


def read_table(path: str | Path, sheet: str | None = None) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, na_filter=False)
    return table.set_axis(table.index + 2)


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype("string").fillna("").reset_index(drop=True)
