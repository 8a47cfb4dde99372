"""The stages that only bundled models go through."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from charcnn import experiments, store
from charcnn.training import task
from charcnn.training.batches import Examples
from charcnn.training.bundling import adjusting, outliers, word_pieces
from charcnn.training.run import Run


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path / "home"))


def test_an_outlier_is_equally_likely_in_every_class():
    wanted = outliers.targets(torch.tensor([1, outliers.OUTLIER]), 4)
    assert wanted.tolist() == [[0, 1, 0, 0], [0.25] * 4]


def test_exposure_makes_a_convnet_unsure_of_outliers_and_keeps_its_kernels(tmp_path, monkeypatch):
    options = {"filters": 16, "hidden": 32, "dropout": 0.0}
    run = Run("keyword-20", name="tiny", arch="small", options=options, length=123, epochs=3)
    experiments.bundle(run, tmp_path)
    before, digits = store.load(tmp_path / "tiny"), [f"no. {7**i}" for i in range(10, 30)]
    monkeypatch.setattr(outliers, "sentences", lambda sets: digits)
    monkeypatch.setattr(outliers, "RECIPE", replace(outliers.RECIPE, learning_rate=3e-3))
    data = task.load(run, {})
    after = outliers.expose(before, data, ["digits"])
    adjusting.measure_again(after, data)

    assert after.predict_proba(digits).max(axis=1).mean() < 0.5
    assert after.card["metrics"]["test"]["accuracy"] > 0.9
    assert torch.equal(before.network.convs[0].weight, after.network.convs[0].weight)
    assert not torch.equal(before.network.convs[1].weight, after.network.convs[1].weight)
    assert after.card["training"]["outlier_exposure"]["sets"] == ["digits"]
    assert "outlier_exposure" not in before.card["training"]


def test_pruning_keeps_the_strong_votes_and_small_classes_gain():
    model, texts = store.load("sentiment"), ["What a lovely day", "Worst holiday ever"]
    adjusting.prune(model, 100_000)
    assert len(model.network.ids) == 100_000 and model.network.ids[0] == 0
    assert model.predict(texts) == ["positive", "negative"]

    before = model.predict_proba(texts)
    model.card["class_shares"] = [0.45, 0.1, 0.45]
    adjusting.favour_small_classes(model, 1)
    assert (model.predict_proba(texts)[:, 1] > before[:, 1]).all()


def test_pieces_hold_each_word_once_and_rare_classes_get_more():
    words = list("abcdefghij")
    assert " ".join(word_pieces.cut_up(words, random.Random(0))).split() == words
    rows = Examples(["common"] * 5 + ["rare"], np.array([0] * 5 + [1]))
    shown = list(word_pieces.with_pieces(rows, random.Random(0)))
    assert set(shown) == {("common", 0), ("rare", 1)}
    assert shown.count(("rare", 1)) > 2 * shown.count(("common", 0)) / 5
