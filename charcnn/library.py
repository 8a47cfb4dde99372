"""Rename, delete, export and import the user's own models."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from charcnn import registry
from charcnn.errors import UserError, choose

# A model travels as these two files. The test rows in its folder are the user's, and stay.
MAX_BYTES = {registry.CARD: registry.MAX_CARD_BYTES, registry.WEIGHTS: 512 * 2**20}
MAX_ARCHIVE_BYTES = sum(MAX_BYTES.values())
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def own() -> dict[str, Path]:
    """The folders of the models that the user has trained or imported, damaged ones included."""
    return {
        name: folder
        for name, folder in registry.folders().items()
        if folder.parent != registry.BUNDLED
    }


def rename(name: str, new: str) -> None:
    folder = _own_folder(name)
    registry.free_folder(
        new, overwrite=new.casefold() == name.casefold()
    )  # only its case may change
    folder.rename(folder.with_name(new))


def delete(name: str) -> None:
    folder = _own_folder(name)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        folder.rename(Path(scratch, "old"))  # so that nobody meets half a model


def export(name: str, into: Path) -> Path:
    """Write NAME.zip in a folder, and return its path."""
    folder, path = choose("model", name, registry.folders()), into / f"{name}.zip"
    registry.read_card(folder)
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for file in MAX_BYTES:
            archive.write(folder / file, f"{name}/{file}")
    return path


def import_archive(path: Path, name: str | None = None) -> str:
    """Add the model in a zip file, once it has proved to open. Returns the name that it gets."""
    from charcnn import store

    name = name or registry.spare_name(registry.safe_name(path.stem))
    folder = registry.free_folder(name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        new = Path(scratch, name)
        new.mkdir()
        try:
            _extract(path, new)
        except UserError:
            raise
        except _UNREADABLE as error:
            raise UserError(f"{path.name} is not a whole zip file; download it again.") from error
        store.load(new).classify(["A trial."])
        new.rename(folder)
    return name


def _extract(path: Path, folder: Path) -> None:
    """Copy out the two files. No name from the archive becomes part of a path."""
    too_large = UserError(f"{path.name} is too large; a model may take 512 MB once unpacked.")
    if path.stat().st_size > MAX_ARCHIVE_BYTES:
        raise too_large
    with zipfile.ZipFile(path) as archive:
        for file, most in MAX_BYTES.items():
            found = [m for m in archive.infolist() if PurePosixPath(m.filename).name == file]
            if len(found) != 1:
                raise UserError(f"{path.name} must hold one {file}; give a downloaded model.")
            # zipfile stops at the stated size, but unpacks bzip2 and LZMA before it looks.
            if found[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise UserError(f"{path.name} has an unusual compression; zip it the usual way.")
            if found[0].file_size > most:
                raise too_large
            with archive.open(found[0]) as source, (folder / file).open("wb") as copy:
                shutil.copyfileobj(source, copy)


def _own_folder(name: str) -> Path:
    if choose("model", name, registry.folders()).parent == registry.BUNDLED:
        raise UserError(f"{name!r} is bundled with charcnn; only your own models can be changed.")
    return own()[name]
