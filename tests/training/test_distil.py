"""Distillation, from stand-in teachers that count letters."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.torch import load_file

from charcnn.errors import UserError
from charcnn.models.pretrained_convnet import Embedder
from charcnn.training.distil import bundle, corpus, student, teachers

RECIPE = student.Recipe(vectors=500, embedding=16, filters=4, features=4, epochs=4, batch_size=32)


def test_the_student_learns_and_no_text_is_embedded_twice(tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path))
    read = []

    def embed(texts):
        read.extend(texts)
        return np.array([[text.count(c) for c in "abcd"] for text in texts], np.float16)

    monkeypatch.setattr(teachers.Teacher, "embedder", lambda self: embed)
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice([*"abcd"], 3)) for _ in range(20)]
    texts = list({" ".join(rng.choice(words, 3)): None for _ in range(600)})
    teachers.embeddings(texts[:100], tmp_path / "teachers", print)
    bundle.distil({"made up": texts}, tmp_path / "out", RECIPE, print)
    assert len(read) == len(teachers.TEACHERS) * len(texts)
    card = json.loads((tmp_path / "out" / "card.json").read_text())
    assert card["held_out_cosine"] > 0.9 and card["texts"] == {"made up": len(texts)}
    weights = load_file(tmp_path / "out" / "model.safetensors")
    Embedder.shaped_like(weights).load_state_dict(weights)


def test_the_corpus_has_no_dev_or_test_sentence(tmp_path, monkeypatch):
    def split(*texts):
        return SimpleNamespace(texts=list(texts), labels=["x"] * len(texts))

    data = SimpleNamespace(
        labels=["x"],
        train=split("A plain row", "Seen in the dev split!", "seen in the TEST split"),
        dev=split("Seen in the dev split"),
        test=split("word " * 30 + "end. Seen in the test split."),
    )
    monkeypatch.setattr(corpus, "load_dataset", lambda name: data)
    with pytest.raises(UserError, match="data.noun"):
        corpus.corpus(tmp_path, None, [])
    for part in ("noun", "verb", "adj", "adv"):
        lines = '  A licence\n1 03 n 01 hot_dog 0 | a sausage; "he ate one"\n'
        (tmp_path / f"data.{part}").write_text(lines)
    sources = corpus.corpus(tmp_path, None, ["zebra"])
    assert sources["sst2"] == ["A plain row"]
    assert sources["WordNet definitions"] == ["hot dog a sausage"]
    assert sources["WordNet examples"] == ["he ate one"]
    assert {"zebra", "plain"} <= set(sources["words"]) and "seen" not in sources["words"]


def test_teachers_are_shown_the_names_of_emoji():
    assert teachers.name_emoji("ok👍").split() == ["ok", "thumbs", "up", "sign"]
