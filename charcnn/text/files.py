"""What the thesaurus and the word vectors keep on disk between runs."""

import hashlib
from pathlib import Path

from charcnn import paths
from charcnn.files import write_whole


def cache() -> Path:
    return paths.home() / "downloads"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep(name: str, content: bytes) -> Path:
    cache().mkdir(parents=True, exist_ok=True)
    write_whole(cache() / name, content)
    return cache() / name
