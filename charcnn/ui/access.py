"""Which models a visitor may use. Pages and the keystroke socket get models only from here."""

from pathlib import Path

from charcnn import cards, store
from charcnn.classifier import Classifier
from charcnn.errors import UserError, choose
from charcnn.ui.visitor import Visitor

FIRST_MODEL = "ag-news-small"


def folders(visitor: Visitor) -> dict[str, Path]:
    """The folders of the models that this visitor may see. This is the one place that decides."""
    return cards.folders()


def models(visitor: Visitor) -> tuple[dict[str, cards.Card], list[str]]:
    """This visitor's cards by name, and a message for each of their models that is damaged."""
    found, problems = {}, []
    for name, folder in folders(visitor).items():
        try:
            found[name] = cards.read(folder)
        except UserError as error:
            problems.append(str(error))
    return found, problems


def load(visitor: Visitor, name: str) -> Classifier:
    """A model by its name. A path is never accepted, since the name may come from a browser."""
    return store.load_shared(choose("model", name, folders(visitor)))
