"""Finding a named data set's files, on this computer or on the Hub. This needs no pandas."""

import os
import re
from pathlib import Path

from charcnn.data import hub
from charcnn.data.entries import CATALOGUE, SPLITS, Entry
from charcnn.errors import UserError

Files = dict[str, list[Path]]  # by split
_TABLE = r"\.(csv|tsv|jsonl|json|parquet|xlsx)(\.(gz|bz2|xz|zst|zip))?"


def find(name: str) -> Entry | None:
    """The catalogue's entry for a name such as "ag-news" or "keyword-500"."""
    return CATALOGUE.get("keyword" if re.fullmatch(r"keyword-\d{1,9}", name) else name)


def names() -> list[str]:
    """The catalogue's names, then those of any other sets under CHARCNN_DATA."""
    return list(dict.fromkeys([*CATALOGUE, *_local_sets()]))


def is_available(name: str) -> bool:
    """Whether the set loads without a network."""
    entry = find(name)
    if entry and entry.pooled:
        return all(map(is_available, entry.pooled))
    if local_files(name) or entry and entry.generated:
        return True
    return bool(entry and entry.hub and hub.is_downloaded(entry.hub))


def download(name: str) -> Files:
    """A set's files, if it has any of its own, fetched first if they are not on this computer."""
    entry = find(name)
    if entry and (entry.generated or entry.pooled):
        for part in entry.pooled:
            download(part)
        return {}
    if files := local_files(name):
        return files
    if entry is None:
        raise UserError(f"There is no data set {name!r}: choose from {', '.join(names())}.")
    if entry.hub is None:
        raise UserError(
            f"{name} has no established source to download from: put {entry.supply} in a "
            f"folder named {name}, and set CHARCNN_DATA to the folder above it."
        )
    return hub.download(name, entry.hub)


def local_files(name: str) -> Files:
    """A set's files under CHARCNN_DATA, if it is there."""
    sets = _local_sets()
    # Polarity can be worked out from the stars.
    return sets.get(name) or sets.get("amazon" if name == "amazon-polarity" else name, {})


def files_in(folder: Path) -> Files:
    """train.csv, dev.csv and test.csv, in any format, from a folder that has at least the first."""
    found = {
        split: [
            p for p in sorted(folder.glob(f"{split}.*")) if re.fullmatch(split + _TABLE, p.name)
        ]
        for split in SPLITS
    }
    return {split: files[:1] for split, files in found.items() if files and found["train"]}


def _local_sets() -> dict[str, Files]:
    root = os.environ.get("CHARCNN_DATA")
    folders = sorted(Path(root).expanduser().glob("*/")) if root else []
    return {folder.name: files for folder in folders if (files := files_in(folder))}
