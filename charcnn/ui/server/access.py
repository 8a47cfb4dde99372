"""What a visitor may use. Pages and the keystroke socket get models and rows only from here."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from charcnn import held_out, registry, store
from charcnn.card import Card
from charcnn.classifier import Classifier
from charcnn.data import catalogue
from charcnn.data.dataset import Split
from charcnn.errors import UserError, choose
from charcnn.ui.server import publishing
from charcnn.ui.server.visitor import Visitor

FIRST_MODEL = "ag-news-small"


def folders(visitor: Visitor) -> dict[str, Path]:
    """The folders of the models that this visitor may see. This is the one place that decides."""
    found = registry.folders()
    if visitor.teacher:
        return found
    return {
        n: at for n, at in found.items() if at.parent == registry.BUNDLED
    } | publishing.published()


def models(visitor: Visitor) -> tuple[dict[str, Card], list[str]]:
    """This visitor's cards by name, and a message for each of their models that is damaged."""
    found, problems = {}, []
    for name, folder in folders(visitor).items():
        try:
            card = _card(folder, str(publishing.stamp(folder)))
        except UserError as error:
            problems.append(str(error))
        else:
            found[name] = card if visitor.teacher or card["bundled"] else _public_card(card)
    return found, problems


def load(visitor: Visitor, name: str) -> Classifier:
    """A model by its name. A path is never accepted, since the name may come from a browser."""
    folder = choose("model", name, folders(visitor))
    model = store.load_shared(folder)
    if visitor.teacher or folder.parent == registry.BUNDLED:
        return model
    choose("model", name, folders(visitor))  # it may have been replaced while it was loading
    return _public_model(model)


def rows(visitor: Visitor, model: Classifier, split: str = "test") -> Split:
    """The rows of one of a model's splits. Students get those of public data sets only."""
    if visitor.teacher:
        return held_out.rows_of(model, split)
    about = model.card["data"]
    name, folder = about["name"], choose("model", model.name, folders(visitor))
    if not about["catalogue"] or (folder / held_out.FILE).exists():
        raise UserError(f"Only the teacher can see the rows of {model.name}; choose another model.")
    missing = f"The rows of {name} cannot be read on this computer; ask the teacher to add them."
    if not catalogue.is_available(name):  # a student starts no download
        raise UserError(missing)
    try:
        return held_out.rows_of(replace(model, folder=None), split)
    except UserError as error:  # its message may name the teacher's files
        raise UserError(missing) from error


@lru_cache(maxsize=256)
def _card(folder: Path, stamp: str) -> Card:
    """Every run of a page lists all the models, so a card is read again only if it changed."""
    return registry.read_card(folder)


@lru_cache(maxsize=16)
def _public_model(model: Classifier) -> Classifier:
    """The same network without its folder, which holds the test rows."""
    return replace(model, card=_public_card(model.card), folder=None)


def _public_card(card: Card) -> Card:
    """A card without the names of the teacher's files, sheets and columns."""
    about = card["data"] | {"columns": {"text": ["text"], "label": "label"}}
    about |= {"hash": "", "split_hashes": dict.fromkeys(about["split_hashes"], "")}
    if not about["catalogue"]:
        about["name"] = "the teacher's data"
    command = f"charcnn train DATA --arch={card['arch']}"
    return card | {"data": about, "training": card["training"] | {"command": command}}
