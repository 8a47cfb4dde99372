"""Find a few character edits that change a model's prediction.

The search is greedy. Each round finds the characters whose loss hurts the prediction most, tries
other letters there, and keeps the best edit. It asks only for probabilities and one gradient, so
it suits every kind of model. It finds few edits, not always the fewest.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import regex

from charcnn.classifier import Classifier
from charcnn.errors import UserError

MAX_LENGTH = 600
MAX_EDITS = 10
ROUND = 9000  # about how many characters the model reads in one round
MIN_TRIES, MAX_TRIES = 24, 150  # texts in one round, however long or short they are

Edits = dict[int, str]  # what each changed character becomes; "" deletes it


@dataclass(frozen=True)
class Flip:
    characters: list[str]  # the text as typed, with each accent or emoji kept whole
    edits: Edits
    before: str
    after: str  # the same as `before` if the search failed
    confidence: tuple[float, float]  # the probability of `before`, without and with the edits

    @property
    def text(self) -> str:
        return _edited(self.characters, self.edits)


def flip(model: Classifier, text: str) -> Flip:
    """Up to MAX_EDITS deletions, replacements and insertions that change the prediction."""
    if len(text) > MAX_LENGTH:
        raise UserError(f"This search takes up to {MAX_LENGTH} characters; shorten the text.")
    why = model.explain(text, "input-x-gradient")
    if why.prediction is None:
        raise UserError(why.note)
    search = _Search(model, regex.findall(r"\X", text), why.prediction)
    edits: Edits = {}
    while len(edits) < MAX_EDITS and not search.flips(edits):
        if (more := search.extend(edits)) is None:
            break
        edits = more
    if search.flips(edits):
        for place in list(edits):  # later edits may have made an early one needless
            fewer = {i: new for i, new in edits.items() if i != place}
            edits = fewer if search.flips(fewer) else edits
    end = model.explain(_edited(search.characters, edits), "input-x-gradient")
    confidence = (why.probabilities[search.label], end.probabilities[search.label])
    return Flip(search.characters, edits, search.label, end.prediction or search.label, confidence)


@dataclass(frozen=True)
class _Search:
    model: Classifier
    characters: list[str]
    label: str

    def flips(self, edits: Edits) -> bool:
        return bool(self.leads([edits])[0] < 0)

    def leads(self, tries: list[Edits]) -> np.ndarray:
        """How far the label is ahead of its nearest rival after each try, in log-odds."""
        labels, shares = self.model.classify([_edited(self.characters, t) for t in tries])
        logs, own = np.log(shares.clip(min=1e-300)), self.model.labels.index(self.label)
        leads = logs[:, own] - np.delete(logs, own, axis=1).max(axis=1)
        # Leaving the model nothing to see does not change its mind.
        return np.where([label is None for label in labels], np.inf, leads)

    def extend(self, edits: Edits) -> Edits | None:
        """These edits and the best one more, or None if nothing is left to edit."""
        budget = int(np.clip(ROUND // len(self.characters), MIN_TRIES, MAX_TRIES))
        places = self.suspects(edits)[: budget // 3]
        if not places:
            return None
        tries = [edits | {place: ""} for place in places]
        leads = self.leads(tries)
        swaps = [
            edits | {places[i]: new}
            for letter in self.letters()
            for i in np.argsort(leads, kind="stable")[:3]
            for new in (letter, self.characters[places[i]] + letter)
            if new != self.characters[places[i]]
        ][: budget - len(tries)]
        leads = np.concatenate([leads, self.leads(swaps)])
        return (tries + swaps)[leads.argmin()] if np.isfinite(leads.min()) else None

    def suspects(self, edits: Edits) -> list[int]:
        """The characters not yet edited, with those that speak most for the label first."""
        cells = [edits.get(i, c) for i, c in enumerate(self.characters)]
        scores = self.model.explain("".join(cells), "input-x-gradient", self.label).scores
        owners = np.repeat(np.arange(len(cells)), [len(cell) for cell in cells])
        ranked = np.argsort(-np.bincount(owners, scores, len(cells)), kind="stable").tolist()
        return [i for i in ranked if i not in edits and not cells[i].isspace()]

    def letters(self) -> list[str]:
        """The text's own letters, commonest first, so that edits stay in its script."""
        counts = Counter(c.lower() for c in self.characters if c[0].isalnum())
        return [letter for letter, _ in counts.most_common()]


def _edited(characters: list[str], edits: Edits) -> str:
    return "".join(edits.get(i, c) for i, c in enumerate(characters))
