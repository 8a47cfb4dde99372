"""Fetching a data set's files from the Hugging Face Hub."""

import os
from pathlib import Path

from charcnn import paths
from charcnn.data.entries import SPLITS, Hub
from charcnn.errors import UserError

TIMEOUT = 4  # seconds to wait for the Hub's first answer


def is_downloaded(hub: Hub) -> bool:
    return all(path.is_file() for shards in files(hub).values() for path in shards)


def download(name: str, hub: Hub) -> dict[str, list[Path]]:
    """A set's files by split, fetched first if they are not on this computer."""
    for shards in hub.files.values():
        for shard in shards:
            if not (folder(hub) / shard).is_file():
                _fetch(name, hub, shard)
    return files(hub)


def folder(hub: Hub) -> Path:
    return paths.home() / "downloads" / hub.repo


def files(hub: Hub) -> dict[str, list[Path]]:
    splits = [split for split in SPLITS if split in hub.files]
    return {split: [folder(hub) / shard for shard in hub.files[split]] for split in splits}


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
            local_dir=folder(hub),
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
