"""Holding rows out of training, so that no class and no copy of a text ends up on the wrong side."""

import numpy as np
import pandas as pd

SHARE = 0.1
MOST_ROWS = 3000  # enough to measure accuracy within two points; more only slows each epoch


def hold_out(labels: np.ndarray, keys: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The positions of a stratified sample of different texts. Equal keys mark copies."""
    rows = pd.DataFrame({"label": labels, "key": keys}).iloc[rng.permutation(len(keys))]
    # Each class's last text stays in training, even where another class has a copy of it.
    kept = rows.drop_duplicates("label", keep="last")["key"]
    rows = rows.drop_duplicates("key")
    share = min(SHARE, MOST_ROWS / max(len(rows), 1))
    sizes = rows.groupby("label")["key"].transform("size")
    rows = rows.assign(quota=np.maximum((sizes * share).round(), sizes >= 3))
    rows = rows[~rows["key"].isin(kept)]
    return np.sort(rows.index[rows.groupby("label").cumcount() < rows["quota"]].to_numpy())
