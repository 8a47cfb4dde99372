"""See how a network reads text one character at a time."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # importing charcnn stays quick; torch is loaded by the first call that needs it
    from pathlib import Path

    import pandas as pd

    from charcnn.classifier import Classifier
    from charcnn.estimator import TextClassifier

__all__ = ["TextClassifier", "load", "train"]


def __getattr__(name: str) -> Any:
    if name != "TextClassifier":
        raise AttributeError(f"module 'charcnn' has no attribute {name!r}")
    from charcnn.estimator import TextClassifier

    return TextClassifier


def load(model: str | Path) -> Classifier:
    """Open a bundled model, one that you trained, or a model's folder."""
    from charcnn import store

    return store.load(model)


def train(data: str | Path | pd.DataFrame, progress: bool = True, **options: Any) -> Classifier:
    """Train on a file, a catalogue name or a DataFrame, and store the model.

    The options are the fields of `charcnn.training.run.Run`, as in `charcnn train --help`.
    """
    import pandas as pd

    from charcnn.training.run import Run
    from charcnn.training.runner import carry_out

    given: dict[str, Any] = {"data": data} | options
    frames = {key: value for key, value in given.items() if isinstance(value, pd.DataFrame)}
    given |= {key: os.fspath(v) for key, v in given.items() if isinstance(v, os.PathLike)}
    given |= dict.fromkeys(frames, "DataFrame")
    if isinstance(options.get("text"), str):
        given["text"] = [options["text"]]
    return carry_out(Run(**given), frames, progress)
