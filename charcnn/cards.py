"""Find model folders and read their cards, without loading torch."""

import json
import re
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from charcnn import paths
from charcnn.errors import UserError

if TYPE_CHECKING:
    from charcnn.text.encoders import Encoder

FORMAT = 1
CARD, WEIGHTS = "card.json", "model.safetensors"
BUNDLED = paths.ASSETS / "models"
_REQUIRED = {"arch": str, "options": dict, "encoder": dict, "labels": list, "class_shares": list}
_REQUIRED |= {"calibration": dict, "data": dict, "training": dict, "metrics": dict}
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # on Windows

Card = dict[str, Any]


def trained() -> Path:
    """The folder that holds the user's own models."""
    return paths.home() / "models"


def folders() -> dict[str, Path]:
    """Every model's folder by name, the bundled ones first."""
    found: dict[str, Path] = {}
    for root in (BUNDLED, trained()):
        for folder in sorted(root.glob("[!.]*/")):
            found.setdefault(folder.name, folder)
    return found


def find(model: str | Path) -> Path:
    """The folder for a model's name, or for a path."""
    known = folders()
    if isinstance(model, str) and model in known:
        return known[model]
    if Path(model, CARD).expanduser().is_file():
        return Path(model).expanduser().resolve()
    raise UserError(
        f"There is no model {str(model)!r}; give a folder or one of: {', '.join(known)}."
    )


def read(folder: Path) -> Card:
    """A folder's card. The folder gives the model its name, so renaming it is safe."""
    try:
        card = json.loads((folder / CARD).read_text(encoding="utf-8"))
        newer = card["format"] > FORMAT
        whole = all(isinstance(card.get(key), kind) for key, kind in _REQUIRED.items())
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"{CARD} cannot be read") from error
    if newer:
        raise UserError(
            f"The model {folder.name!r} has a newer format; upgrade charcnn to open it."
        )
    if not whole or not (folder / WEIGHTS).is_file():
        raise damaged(folder, "part of it is missing")
    return {"name": folder.name, "bundled": folder.parent == BUNDLED} | card


def read_encoder(folder: Path) -> "Encoder":
    """The encoder that a model was trained with. Its vocabulary is kept beside the weights."""
    from safetensors import SafetensorError, safe_open

    from charcnn.text.choice import KINDS

    settings = dict(read(folder)["encoder"])
    try:
        with safe_open(folder / WEIGHTS, "numpy") as file:
            vocabulary = tuple(json.loads(file.metadata()["vocabulary"]))
        return KINDS[settings.pop("kind")](vocabulary, **settings)
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(folder, f"{WEIGHTS} cannot be read") from error


def read_all() -> tuple[list[Card], list[str]]:
    """The card of each model that opens, and a message for each that does not."""
    cards, problems = [], []
    for folder in folders().values():
        try:
            cards.append(read(folder))
        except UserError as error:
            problems.append(str(error))
    return cards, problems


def damaged(folder: Path, why: str) -> UserError:
    return UserError(f"The model {folder.name!r} is damaged ({why}); train or copy it again.")


def spare_name(name: str) -> str:
    """`name`, or NAME-2, NAME-3 and so on if it is in use."""
    taken = {other.casefold() for other in folders()}
    names = chain([name], (f"{name[:74]}-{number}" for number in count(2)))
    return next(spare for spare in names if spare.casefold() not in taken)


def free_folder(name: str, overwrite: bool = False) -> Path:
    """Where a model of this name would go, if the name is safe on every system and not in use."""
    if not re.fullmatch(r"\w([\w .-]{0,78}\w)?", name) or _RESERVED.fullmatch(name):
        raise UserError(
            f"{name!r} cannot name a model; use up to 80 letters, digits, spaces, dots and dashes."
        )
    for other, folder in folders().items():
        if other.casefold() != name.casefold():  # Windows and macOS ignore case
            continue
        if folder.parent == BUNDLED:
            raise UserError(f"A bundled model is called {other!r}; choose another name.")
        if not overwrite:
            raise UserError(
                f"A model called {other!r} exists; choose another name or overwrite it."
            )
        return folder
    return trained() / name
