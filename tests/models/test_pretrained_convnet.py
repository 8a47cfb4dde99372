import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch

import charcnn
from charcnn import cli, held_out, library, registry, store
from charcnn.analysis import kernels, labelling, layers
from charcnn.analysis.predictions import Predictions
from charcnn.data import splits
from charcnn.data.layout import Reading
from charcnn.errors import UserError
from charcnn.models import pretrained_convnet
from charcnn.models.fast import bags, distinct_words
from charcnn.training.pretrained.in_memory import fit_classifier

ROWS = {
    "a": ["my dog barks", "the cat purrs", "a horse in the field", "feed the rabbit, Zwyxlebart"],
    "b": ["pizza for dinner", "bake some bread", "a bowl of soup", "cheese and tomato salad"],
}
TABLE = pd.DataFrame([(k, t) for k in ROWS for t in ROWS[k]], columns=["label", "text"])


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    texts = [
        " ".join("".join(rng.choice(list("abcdefghij"), 5)) for _ in range(4)) for _ in range(rows)
    ]
    return pd.DataFrame({"label": rng.choice(["1", "2"], rows), "text": texts})


@pytest.fixture(scope="module")
def few():
    return charcnn.train(TABLE, progress=False)


def test_the_default_knows_words_that_its_rows_lack(few):
    assert few.card["arch"] == "pretrained-convnet"
    assert few.predict(["puppies", "kitten", "spaghetti", "sandwich"]) == [*"aabb"]


def test_a_name_alone_is_an_example(home):
    before = sorted(home.rglob("*"))
    names = ["Sport", "FoodAndDrink", "computer_problems"]
    texts = ["we won the football match", "a glass of wine", "my laptop will not boot"]
    assert fit_classifier([], [], names).predict(texts) == names
    assert fit_classifier(["tennis final"], ["Sport"], names).predict(texts) == names
    assert sorted(home.rglob("*")) == before
    with pytest.raises(UserError, match="nothing to learn"):
        fit_classifier([], [], ["1", "2"])


@pytest.mark.parametrize(
    "limits", [{}, {"MAX_DISTINCT_WORDS": 9, "BLOCK_CHARACTERS": 30, "BLOCK_ROWS": 1}]
)
def test_each_distinct_word_once_gives_the_plain_answer(few, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(distinct_words, name, value)
    texts = ["", "dog", *TABLE["text"], "", "no no no 你好 😀 \ud83d", "x" * 50, ""]
    plain = few.network(torch.from_numpy(few.encoder.units(texts)))
    assert torch.allclose(few.network.from_texts(texts), plain, atol=1e-4)


def test_so_does_the_table_for_many_ids(few, monkeypatch):
    searched = few.network.from_texts(list(TABLE["text"]))
    monkeypatch.setattr(bags, "TABLE_FROM", 0)
    assert torch.equal(few.network.from_texts(list(TABLE["text"])), searched)


def test_few_rows_are_all_learnt_and_scored_by_cross_validation(tmp_path):
    rows = noise(60)
    copied = pd.concat([rows.assign(text=rows["text"] + f" http://t.co/{i}") for i in range(3)])
    copied.to_csv(file := tmp_path / "noise.csv", index=False)
    model = charcnn.train(file, progress=False)
    data, scores = model.card["data"], model.card["metrics"]
    assert data["cross_validated"] == ["dev", "test"] and data["rows"]["train"] == 180
    assert scores["train"]["accuracy"] > 0.95
    assert scores["test"]["rows"] == 60 and scores["test"]["accuracy"] < 0.7
    assert model.predict_proba(list(noise(200, seed=1)["text"])).max(axis=1).mean() < 0.6
    assert labelling.scorable([model], file, Reading()).splits[0].answers
    copied[:50].to_csv(file, index=False)
    with pytest.raises(UserError, match="No row is left"):
        labelling.scorable([model], file, Reading())


def test_a_test_file_stays_the_test():
    model = charcnn.train(TABLE, test=TABLE.assign(text=[*"1234", "rice", "pie", "jam", "tea"]))
    assert model.card["data"]["cross_validated"] == ["dev"]
    assert labelling.scorable([model], None, Reading()).splits[0].texts[-1] == "tea"


def test_folds_are_stratified():
    labels = ["a"] * 10 + ["b"] * 5
    fold, _ = splits.folds(list(noise(15)["text"]), labels)
    assert pd.crosstab(fold, np.array(labels)).to_numpy().tolist() == [[2, 1]] * 5


def test_the_pretrained_features_count_less_where_they_know_nothing(few):
    rows = noise(400)
    rows["label"] = np.where(rows["text"].str.contains("j"), "1", "2")
    codes = charcnn.train(rows, progress=False)

    def share(model):
        weights = model.card["training"]["settings"]["weights"]
        return weights["pretrained_features"] / sum(weights.values())

    assert codes.card["metrics"]["test"]["accuracy"] > 0.85 and share(codes) < share(few)


def test_a_word_seen_once_is_not_stored_even_as_a_hash(few):
    stored = b"".join(
        (few.folder / name).read_bytes() for name in (registry.CARD, registry.WEIGHTS)
    )
    assert b"wyxlebart" not in stored
    once, twice = few.encoder.encode(["zwyxlebart", "the"])[:, -1]
    assert twice in few.network.ids and once not in few.network.ids


def test_a_stored_model_is_whole_and_a_borrowing_one_travels_whole(few, tmp_path, monkeypatch):
    texts, folder = ["puppies", "soup"], registry.trained() / "borrowing"
    store.save(few, store.pack(few.network.state_dict(), False), folder, borrow=True)
    assert registry.stored_bytes(folder) < 100_000
    assert np.array_equal(charcnn.load(folder).predict_proba(texts), few.predict_proba(texts))
    archive = library.export("borrowing", tmp_path)

    (other := tmp_path / "later-release").write_bytes(b"other weights")
    monkeypatch.setattr(store, "PRETRAINED", other)
    monkeypatch.setattr(pretrained_convnet, "BUNDLED", other)
    with pytest.raises(UserError, match="another release"):
        charcnn.load(folder)
    shutil.rmtree(folder)
    for name in (few.name, library.import_archive(archive)):
        assert np.array_equal(charcnn.load(name).predict_proba(texts), few.predict_proba(texts))


def test_kernels_and_layers_show_words(few):
    text = "One dog, two cats"
    trace = kernels.trace(few, 3, text)
    assert trace.names == ["One", "dog", ",", "two", "cats"]
    stage = next(stage for stage in layers.flow(few, text) if stage.name == "Convolution")
    assert np.allclose(stage.values[1:, 3], trace.response.clip(min=0), atol=1e-4)
    seen = [text[a:b] for a, b in stage.spans]
    assert seen == ["One dog", "One dog,", "dog, two", ", two cats", "two cats", "cats"]
    assert kernels.TopActivations(few, [text]).top(3)[0].text in seen


def test_the_bundled_network_is_small_and_names_its_teachers():
    card = json.loads(pretrained_convnet.BUNDLED.with_name("card.json").read_text())
    assert pretrained_convnet.BUNDLED.stat().st_size < 16e6
    assert len(card["teachers"]) == 2 and all(teacher["licence"] for teacher in card["teachers"])
    assert not {"banking77", "trec", "emotion", "ag-news", "yelp"} & set(card["texts"])


def test_its_own_test_rows_get_the_answers_from_cross_validation(capsys):
    model = charcnn.train(noise(60), progress=False)
    on_card = model.card["metrics"]["test"]
    assert on_card["accuracy"] < 0.7
    assert cli.main(["evaluate", model.name, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["confusion"] == on_card["confusion"]
    for part in ("test", "train"):
        predictions = Predictions(model, held_out.rows_of(model, part))
        predictions.step(seconds=60)
        assert predictions.has_the_rows_of(part)
        assert predictions.scores["confusion"] == model.card["metrics"][part]["confusion"]
    rival = charcnn.train(noise(60), progress=False, arch="cnn-a", epochs=1)
    ours, theirs = labelling.scorable([model, rival], None, Reading()).splits
    assert ours.texts == theirs.texts and len(ours.answers[0]) == len(theirs)
