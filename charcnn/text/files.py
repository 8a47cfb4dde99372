"""What the thesaurus and the word vectors keep on disk between runs."""

import hashlib
import tempfile
from pathlib import Path

from charcnn import paths


def cache() -> Path:
    return paths.home() / "downloads"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_whole(path: Path, content: bytes) -> None:
    """Write a file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        Path(scratch, "new").write_bytes(content)
        Path(scratch, "new").replace(path)
