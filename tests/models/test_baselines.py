from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

from charcnn.errors import UserError
from charcnn.models.presets import PRESETS, build
from charcnn.training import baselines
from charcnn.training.run import Run
from charcnn.training.task import set_up


def table(labels):
    """Each label's word appears in its texts, and more weakly in all the others."""
    rng = np.random.default_rng(0)
    words = [*sorted(set(labels)), *(f"w{i}" for i in range(12))]
    texts = [" ".join([*rng.choice(words, 8), label]) for label in labels]
    return pd.DataFrame({"text": texts, "label": labels})


@pytest.mark.parametrize("labels", [["red", "blue"], ["red", "blue", "green"]])
def test_the_network_gives_scikit_learns_own_scores(labels):
    run = Run("DataFrame", arch="char-ngrams")
    _, task, recipe = set_up(run, {"data": table(labels * 60)})
    network = build(run.arch, {}, task.encoder, task.classes)
    chosen = baselines.fit_ngrams(network, task, recipe, run)["settings"]

    used = np.isin(task.encoder.orders, chosen["orders"])
    x, dev = (baselines.count(task.encoder, s.texts, used) for s in (task.train, task.dev))
    seen = np.unique(x.indices)
    tfidf = TfidfTransformer(sublinear_tf=True).fit(x[:, seen])
    svm = LinearSVC(C=chosen["C"], dual=True, tol=0.1, random_state=0)
    svm.fit(tfidf.transform(x[:, seen]), task.train.classes)
    wanted = baselines.SVM_SCALE * svm.decision_function(tfidf.transform(dev[:, seen]))
    logits = network(torch.from_numpy(task.encoder.units(task.dev.texts))).detach().numpy()
    assert np.allclose(logits if len(labels) > 2 else np.diff(logits)[:, 0], wanted, atol=1e-3)


def test_the_paper_recipe_picks_order_and_alpha_on_dev(train):
    card = train("char-ngrams", table(["red", "blue"] * 60), recipe="paper").card
    trials, chosen = card["training"]["search"], card["training"]["settings"]
    assert {(*t["orders"], t["alpha"]) for t in trials} == {
        (n, alpha) for n in (3, 4, 5) for alpha in (0.0005, 0.005, 0.05, 0.5, 5)
    }
    assert (chosen["model"], chosen["tfidf"]) == ("SGDClassifier", False)
    assert card["metrics"]["dev"]["accuracy"] == max(t["dev_accuracy"] for t in trials)


@pytest.mark.parametrize("arch", ["bag-of-words", "char-ngrams"])
def test_the_default_favours_a_rare_class(train, arch, monkeypatch):
    rows = table(["red"] * 600 + ["blue"] * 40)
    default = train(arch, rows)
    monkeypatch.setitem(PRESETS, arch, replace(PRESETS[arch], recipe={"balance": False}))
    plain = train(arch, rows)
    rare = table(["red"] + ["blue"] * 200).text[1:].tolist()
    assert default.predict(rare).count("blue") > plain.predict(rare).count("blue")


def test_eight_bit_storage_keeps_the_answers(train):
    full, small = (train("char-ngrams", int8=int8) for int8 in (False, True))
    sizes = [(model.folder / "model.safetensors").stat().st_size for model in (full, small)]
    assert sizes[1] < 0.3 * sizes[0]
    texts = ["a violin", "the zeph", "qua fal"]
    assert np.allclose(full.predict_proba(texts), small.predict_proba(texts), atol=0.03)


def test_texts_too_short_for_the_longer_orders(train):
    rows = pd.DataFrame({"text": [chr(0x4E00 + i) for i in range(60)], "label": ["a", "b"] * 30})
    assert train("char-ngrams", rows).predict_proba(["一"]).shape == (1, 2)


def test_too_much_text_is_refused(train, monkeypatch):
    monkeypatch.setattr(baselines, "MAX_CHARACTERS", 1000)
    with pytest.raises(UserError, match="at most 1,000 characters"):
        train("char-ngrams")
