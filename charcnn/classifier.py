"""An encoder, a network and a card: what users hold."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch

from charcnn import inference, registry, saliency
from charcnn.card import Card
from charcnn.errors import UserError, choose
from charcnn.models.network import Network
from charcnn.saliency import Explanation, visibility
from charcnn.text.encoders import FIRST, Encoder

Answers = tuple[list[str | None], np.ndarray]  # each text's label, and its probabilities


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    encoder: Encoder
    network: Network
    card: Card
    folder: Path | None = None

    @property
    def name(self) -> str:
        return self.card["name"]

    @property
    def labels(self) -> list[str]:
        return list(self.card["labels"])

    def __repr__(self) -> str:
        return f"<charcnn model {self.name!r}: {self.card['arch']}, {len(self.labels)} classes>"

    def predict(self, texts: Sequence[str]) -> list[str | None]:
        """A label for each text, or None where the model can see too little of it."""
        return self._classify_and_warn(texts)[0]

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """Shape (texts, labels). A text that the model cannot see gets the class shares."""
        return self._classify_and_warn(texts)[1]

    def classify(self, texts: Sequence[str], progress: bool = False) -> Answers:
        """Labels and probabilities in one pass."""
        return self._classify([self.encoder.prepare(text) for text in _checked(texts)], progress)

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many of the texts are longer than the model reads."""
        return sum(map(self.encoder.is_cut, texts))

    def explain(
        self,
        text: str,
        method: str = "integrated-gradients",
        target: str | None = None,
        against: str | None = None,
    ) -> Explanation:
        """Score each character for `target` (default: the prediction) against one class or all."""
        located = self.encoder.locate(*_checked([text]))
        (prediction,), (probabilities,) = self._classify([located.prepared])
        index = {label: i for i, label in enumerate(self.labels)}
        rivals = list(index.values()) if against is None else [choose("class", against, index)]
        if target is None:  # the likeliest class, or the runner-up if `against` is the likeliest
            ranked = (self.labels[i] for i in np.argsort(-probabilities, kind="stable"))
            target = next(label for label in ranked if label != against)
        chosen = choose("class", target, index)
        if target == against:
            raise UserError(f"{target!r} cannot be explained against itself; choose another class.")
        length = len(located.prepared)
        calibrate = partial(inference.calibrate, self.card["calibration"], lengths=[length])
        question = saliency.Question(chosen, [i for i in rivals if i != chosen], calibrate)
        read = located if prediction else replace(located, ids=located.ids * 0)  # nothing to score
        attribution = saliency.attribute(self.network, read, question, method)
        return Explanation(
            text=text,
            label=target if prediction else None,
            against=against,
            method=method,
            scores=located.spread(attribution.scores).tolist(),
            error=attribution.error,
            steps=attribution.steps,
            visibility=visibility(text, located),
            prediction=prediction,
            probabilities=dict(zip(self.labels, probabilities.tolist(), strict=True)),
            note=None if prediction else cannot_see(self.name, text),
        )

    def _classify(self, prepared: Sequence[str], progress: bool = False) -> Answers:
        scored = inference.score(self.network, self.encoder, prepared, len(self.labels), progress)
        return self.answers_from(prepared, *scored)

    def answers_from(
        self, prepared: Sequence[str], logits: np.ndarray, seen: np.ndarray
    ) -> Answers:
        """Calibrate the network's logits for prepared texts. Those not `seen` get no label."""
        labels = self.labels
        lengths = [len(text) for text in prepared]
        scaled = inference.calibrate(self.card["calibration"], torch.from_numpy(logits), lengths)
        probabilities = scaled.softmax(1).numpy()
        probabilities[~seen] = self.card["class_shares"]
        best = zip(probabilities.argmax(1).tolist(), seen.tolist(), strict=True)
        return [labels[i] if visible else None for i, visible in best], probabilities

    def _classify_and_warn(self, texts: Sequence[str]) -> Answers:
        texts = _checked(texts)
        labels, probabilities = self.classify(texts)
        if note := about_unseen(self.name, texts, labels):
            logging.getLogger("charcnn").warning(note)
        if cut := self.count_cut(texts):
            logging.getLogger("charcnn").warning(about_cut(self, cut))
        return labels, probabilities


def _checked(texts: Sequence[str]) -> list[str]:
    if isinstance(texts, str):
        raise UserError("Give a list of texts, such as [text], not one string.")
    if isinstance(texts, Mapping) or getattr(texts, "ndim", 1) > 1:  # a DataFrame lists its names
        raise UserError("Give one column of texts, such as table['text'], not a whole table.")
    texts = list(texts)
    for i, text in enumerate(texts):
        if not isinstance(text, str):
            raise UserError(f"Text {i + 1} is {text!r}, not a string; fill or drop missing values.")
    return texts


def models_that_see(text: str) -> list[str]:
    """The bundled models that can see most of a text, best first.

    Only bundled ones are named, because the user's own may be private.
    """
    shares = {}
    for folder in sorted(registry.BUNDLED.glob("[!.]*/")):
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
    return f"{model} can see none or too little of this text, so it makes no prediction. {fix}"


def about_unseen(model: str, texts: Sequence[str], labels: Sequence[str | None]) -> str | None:
    """One message for all the texts of a batch that got no label, if there are any."""
    unseen = [i for i, label in enumerate(labels) if label is None]
    if not unseen:
        return None
    first = next((i for i in unseen if texts[i].strip()), unseen[0])
    where = f"{len(unseen):,} of {len(texts):,} texts got no label. Text {first + 1}: "
    return (where if len(texts) > 1 else "") + cannot_see(model, texts[first])


def about_cut(model: Classifier, count: int) -> str:
    end, length = "last" if model.encoder.backward else "first", model.encoder.length
    return f"Texts of which {model.name} reads only the {end} {length:,} characters: {count:,}."


@lru_cache
def _encoder(folder: Path) -> Encoder:
    return registry.read_encoder(folder)
