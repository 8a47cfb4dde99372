"""What to say, in place of a guess, when a model can see none of a text."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from charcnn import cards
from charcnn.errors import UserError
from charcnn.text.encoders import FIRST, Encoder


def models_that_see(text: str) -> list[str]:
    """The bundled models that can see most of a text, best first.

    Only bundled ones are named, because the user's own may be private.
    """
    shares = {}
    for folder in sorted(cards.BUNDLED.glob("[!.]*/")):
        with suppress(UserError):
            encoder = _encoder(folder)
            located = encoder.locate(text[:200])
            if encoder.sees([located.prepared], located.ids[None])[0]:
                shares[folder.name] = (located.spread(located.ids >= FIRST) > 0).mean()
    return sorted((name for name in shares if shares[name] >= 0.5), key=lambda n: -shares[n])


def cannot_see(model: str, text: str) -> str:
    if not text.strip():
        return "There is no text to read."
    others = [name for name in models_that_see(text) if name != model][:2]
    fix = f"Try {' or '.join(others)}." if others else "Train a model on text like it."
    return f"{model} can see none of this text, so it makes no prediction. {fix}"


def about_unseen(model: str, texts: Sequence[str], labels: Sequence[str | None]) -> str | None:
    """One message for all the texts of a batch that got no label, if there are any."""
    unseen = [i for i, label in enumerate(labels) if label is None]
    if not unseen:
        return None
    first = next((i for i in unseen if texts[i].strip()), unseen[0])
    where = f"{len(unseen):,} of {len(texts):,} texts got no label. Text {first + 1}: "
    return (where if len(texts) > 1 else "") + cannot_see(model, texts[first])


@lru_cache
def _encoder(folder: Path) -> Encoder:
    return cards.read_encoder(folder)
