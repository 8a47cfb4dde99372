"""The Newton step against its plain definition: fitting again without each example."""

import numpy as np
import pytest

from charcnn.training.influence import Influence
from charcnn.training.pretrained.in_memory import fit_classifier
from charcnn.ui.server import projects


def log_odds(logits, own):
    return logits[own] - np.delete(logits, own).mean()


@pytest.mark.parametrize("ready", projects.ready()[:2], ids=lambda ready: ready["title"])
def test_it_is_close_to_fitting_again(ready):
    texts, labels = projects.rows(ready["project"])
    model = fit_classifier(texts, labels, cross_validate=False)
    influence, tried = Influence(model, texts, labels), next(iter(ready["tries"].values()))
    before = np.log(model.predict_proba([tried])[0])

    falls, left_out = [], []
    for i, own in enumerate(influence.y_true[: len(texts)]):
        others = texts[:i] + texts[i + 1 :], labels[:i] + labels[i + 1 :]
        without = fit_classifier(*others, cross_validate=False, embedder=model.network.embedder)
        after, alone = np.log(without.predict_proba([tried, texts[i]]))
        falls.append(log_odds(before, 0) - log_odds(after, 0))
        left_out.append([log_odds(alone, own), log_odds(influence.left_out[i], own)])

    estimate = influence.on(tried, model.labels[0])[: len(texts)]
    assert np.corrcoef(estimate, falls)[0, 1] > 0.9
    assert np.polyfit(falls, estimate, 1)[0] == pytest.approx(1, abs=0.35)
    assert np.abs(np.diff(left_out)).mean() < 0.25
