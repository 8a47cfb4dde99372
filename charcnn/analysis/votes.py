"""The words or n-grams that vote hardest for each class, in networks whose ids vote directly."""

from collections.abc import Sequence

import torch

from charcnn.classifier import Classifier
from charcnn.text.encoders import FIRST

MAX_SHOWN = 12  # for each class
WORDS_AT_ONCE = 50

Votes = dict[str, list[tuple[str, float]]]


def has_votes(model: Classifier) -> bool:
    return model.network.describe_votes(torch.from_numpy(model.encoder.encode(["a"]))) is not None


def strongest(model: Classifier, texts: Sequence[str]) -> Votes:
    """By class, names and votes. A hash has no name, so n-grams are looked for in `texts`."""
    encoder = model.encoder
    if encoder.kind == "words":
        words = [entry.split(" ")[0] for entry in encoder.vocabulary]
        texts = [
            " ".join(words[i : i + WORDS_AT_ONCE]) for i in range(0, len(words), WORDS_AT_ONCE)
        ]
    by_class: list[dict[str, float]] = [{} for _ in model.labels]
    for text in texts:
        text = f". {text} ."  # so that an n-gram at either end shows its space
        located = encoder.locate(text)
        ids = torch.tensor(located.ids)
        if not len(ids) or (votes := model.network.describe_votes(ids[None])) is None:
            continue
        # What all classes get alike decides nothing.
        votes = (votes[0] - votes[0].mean(dim=1, keepdim=True)) * (ids >= FIRST)[:, None]
        starts, ends = torch.tensor(located.spans).T
        votes[(starts == 0) | (ends == len(text))] = 0  # these take in a full stop that was added
        best, spans = votes.T.topk(min(2 * MAX_SHOWN, len(ids))), located.spans.tolist()
        for names, row, places in zip(by_class, *(part.tolist() for part in best), strict=True):
            for vote, place in zip(row, places, strict=True):
                name = text[slice(*spans[place])]
                name = name.lower() if encoder.lower else name
                if vote > names.get(name, 0):
                    names[name] = vote
    ranked = (sorted(names.items(), key=lambda pair: -pair[1])[:MAX_SHOWN] for names in by_class)
    return dict(zip(model.labels, ranked, strict=True))
