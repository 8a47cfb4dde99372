"""From a name, a file or a DataFrame to a data set that is ready to train on."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from charcnn.data import catalogue
from charcnn.data.copies import loose_keys
from charcnn.data.dataset import Dataset, Split
from charcnn.data.labels import class_names, respell
from charcnn.data.splits import hold_out
from charcnn.data.tables import as_text, read_table


def _split(table, text, label, last_first):
    text = text or [c for c in ("title", "text") if c in table]
    fields = [table[c].tolist() for c in (text[::-1] if last_first else text)]
    return Split([" ".join(f) for f in zip(*fields)], table[label or "label"].tolist(), table)


def _tables(source):
    if isinstance(source, pd.DataFrame):
        return {"train": as_text(source)}
    files = catalogue.local_files(str(source)) or {"train": [source]}
    return {split: read_table(found[0]) for split, found in files.items()}


def load_split(source, *, labels=None, text=None, label=None, sheet=None, fields_last_first=False):
    tables = _tables(source)
    split = _split(tables.get("test", tables["train"]), text, label, fields_last_first)
    names = labels or class_names(split.labels)
    return Split(split.texts, respell(split.labels, names, "The data", "the model"), split.rows)


def load_dataset(source, test=None, *, text=None, label=None, sheet=None, seed=0,
                 keep_overlap=False, fields_last_first=False):
    tables = _tables(source)
    if test is not None:
        tables["test"] = _tables(test)["train"]
    parts = {k: _split(t, text, label, fields_last_first) for k, t in tables.items()}
    whole = parts["train"]
    keys, codes = loose_keys(whole.texts), pd.factorize(np.array(whole.labels, object))[0]
    free, rng, carved = np.ones(len(whole), bool), np.random.default_rng(seed), 0
    for name in ("test", "dev"):
        if name in parts:
            free &= ~np.isin(keys, loose_keys(parts[name].texts))
    for name in ("test", "dev"):
        if name not in parts:
            at = np.flatnonzero(free)
            at = at[hold_out(codes[at], keys[at], rng)]
            parts[name], carved = whole.take(at), carved + len(at)
            free &= ~np.isin(keys, keys[at])
    parts["train"] = whole.take(np.flatnonzero(free))
    name = "table" if isinstance(source, pd.DataFrame) else Path(source).name.split(".")[0]
    entry = catalogue.find(name)
    about = {
        "name": name, "catalogue": bool(entry), "rows": {k: len(parts[k]) for k in catalogue.SPLITS},
        "description": entry.description if entry else "your own texts",
        "credit": entry.credit if entry else "", "terms": entry.terms if entry else "",
        "hash": _hash(parts["train"]), "skipped": {}, "columns": {"text": ["text"], "label": "label"},
        "sample": bool(entry) and (not entry.full_rows or len(whole) < entry.full_rows[0]),
        "dropped": int(len(whole) - carved - free.sum()),
        "split_hashes": {k: _hash(parts[k]) for k in catalogue.SPLITS},
    }
    if entry:
        about |= {"paper_length": dict(entry.paper_length), "social": entry.social}
    return Dataset(name, class_names(whole.labels), parts["train"], parts["dev"], parts["test"],
                   "test" not in tables, about)


def _hash(split):
    digest = hashlib.sha256()
    for label, text in zip(split.labels, split.texts, strict=True):
        digest.update(f"{label}\0{text}\0".encode())
    return digest.hexdigest()[:16]
