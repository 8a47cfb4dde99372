"""Fetching a data set's files from the Hugging Face Hub."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path

from charcnn import paths
from charcnn.data.entries import SPLITS, Hub
from charcnn.errors import UserError

TIMEOUT = 15  # seconds to wait for an answer from the Hub
TRIES = 2  # at a file that arrives broken
ASK_FIRST = False  # the app sets this, so that merely reading a set never fetches it
_asked = ContextVar("asked", default=False)


@contextmanager
def asked() -> Iterator[None]:
    """The user has clicked for what is downloaded in this block."""
    token = _asked.set(True)
    try:
        yield
    finally:
        _asked.reset(token)


def is_downloaded(hub: Hub) -> bool:
    return all(_is_whole(hub, path) for shards in files(hub).values() for path in shards)


def download(name: str, hub: Hub) -> dict[str, list[Path]]:
    """A set's files by split. Those that are missing or broken are fetched first."""
    for shards in hub.files.values():
        for shard in shards:
            if not _is_whole(hub, folder(hub) / shard):
                _fetch_whole(name, hub, shard)
    return files(hub)


def folder(hub: Hub) -> Path:
    return paths.downloads() / hub.repo


def files(hub: Hub) -> dict[str, list[Path]]:
    splits = [split for split in SPLITS if split in hub.files]
    return {split: [folder(hub) / shard for shard in hub.files[split]] for split in splits}


def _is_whole(hub: Hub, path: Path) -> bool:
    return path.is_file() and _check(path, hub.label, paths.stamp(path))


@lru_cache(maxsize=256)
def _check(path: Path, label_column: str, stamp: tuple) -> bool:
    """A new file must read as the set's table. From then on its checksum answers for it."""
    if _checksum_file(path).is_file():
        return _checksum_file(path).read_bytes() == paths.sha256(path).encode()

    from charcnn.data.tables import read_table  # pandas is slow to import

    try:
        if label_column not in read_table(path):
            return False
    except UserError:
        return False
    with suppress(OSError):
        paths.write_atomically(_checksum_file(path), paths.sha256(path).encode())
    return True


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _fetch_whole(name: str, hub: Hub, shard: str) -> None:
    if ASK_FIRST and not _asked.get():
        raise UserError(
            f"{name} is not on this computer; press Download on the Data page, or train on it, "
            "which fetches it."
        )
    path = folder(hub) / shard
    for _ in range(TRIES):
        path.unlink(missing_ok=True)
        _checksum_file(path).unlink(missing_ok=True)
        _fetch(name, hub, shard)
        if _is_whole(hub, path):
            return
    raise _failed(name, f"{path.name} arrived broken")


def _fetch(name: str, hub: Hub, shard: str) -> None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    constants.HF_HUB_DISABLE_TELEMETRY = True  # ask for the file and nothing else
    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    try:
        # The download itself retries for minutes, which suits a busy Hub but not a lack of
        # network. So first see whether anyone answers; a 429 is an answer too.
        url = hf_hub_url(hub.repo, shard, repo_type="dataset", endpoint=endpoint)
        with suppress(HfHubHTTPError):
            get_hf_file_metadata(url, token=False, timeout=TIMEOUT, endpoint=endpoint)
        hf_hub_download(
            hub.repo,
            shard,
            repo_type="dataset",
            local_dir=folder(hub),
            endpoint=endpoint,
            etag_timeout=TIMEOUT,
            token=False,
        )
    except Exception as error:  # the Hub's HTTP library has errors of its own, with no common base
        raise _failed(name, _cause(error)) from error


def _cause(error: BaseException) -> str:
    if response := getattr(error, "response", None):
        return f"it answered {response.status_code}"
    if reason := getattr(error, "strerror", None):
        return reason
    return _cause(error.__cause__) if error.__cause__ else "no connection"


def _failed(name: str, cause: str) -> UserError:
    return UserError(
        f"{name} could not be downloaded from the Hugging Face Hub ({cause}): run "
        f"`charcnn download {name}` when online, set CHARCNN_DATA to a folder with a copy, or use "
        "cldr or keyword, which need no network."
    )
