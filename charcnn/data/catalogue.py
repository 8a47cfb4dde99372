"""Finding a named data set's files, on this computer or on the Hub. This needs no pandas."""

import os
import re
from pathlib import Path

from charcnn import paths
from charcnn.data.entries import CATALOGUE, SPLITS, Entry, Hub
from charcnn.errors import UserError

Files = dict[str, list[Path]]  # by split
TIMEOUT = 4  # seconds to wait for the Hub's first answer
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
    files = _cached_files(entry.hub) if entry and entry.hub else {}
    return bool(files) and all(path.is_file() for shards in files.values() for path in shards)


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
    for shards in entry.hub.files.values():
        for shard in shards:
            if not (_cache(entry.hub) / shard).is_file():
                _fetch(name, entry.hub, shard)
    return _cached_files(entry.hub)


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


def _cache(hub: Hub) -> Path:
    return paths.home() / "downloads" / hub.repo


def _cached_files(hub: Hub) -> Files:
    splits = [split for split in SPLITS if split in hub.files]
    return {split: [_cache(hub) / shard for shard in hub.files[split]] for split in splits}


def _fetch(name: str, hub: Hub, shard: str) -> None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    constants.HF_HUB_DISABLE_TELEMETRY = True  # ask for the file and nothing else
    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    try:
        # The download itself retries for minutes, so first see whether anyone answers.
        url = hf_hub_url(hub.repo, shard, repo_type="dataset", endpoint=endpoint)
        get_hf_file_metadata(url, token=False, timeout=TIMEOUT, endpoint=endpoint)
        hf_hub_download(
            hub.repo,
            shard,
            repo_type="dataset",
            local_dir=_cache(hub),
            endpoint=endpoint,
            token=False,
        )
    except Exception as error:  # the Hub's HTTP library has errors of its own, with no common base
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"it answered {status}" if status else getattr(error, "strerror", None)
        raise UserError(
            f"{name} could not be downloaded from the Hugging Face Hub ({cause or 'no connection'})"
            f": run `charcnn download {name}` when online, set CHARCNN_DATA to a folder with a "
            "copy, or use cldr or keyword, which need no network."
        ) from error
