from dataclasses import replace

import numpy as np
import pytest

import charcnn
from charcnn import held_out
from charcnn.analysis import metrics, robustness, standings
from charcnn.analysis.predictions import Predictions
from charcnn.data.load import load_split
from charcnn.errors import UserError
from charcnn.held_out import rejoined
from charcnn.text.typos import KINDS
from tests import noisy


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    table = noisy.table().assign(title=lambda rows: "about " + rows.id)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHARCNN_HOME", str(tmp_path_factory.mktemp("home")))
        return charcnn.train(table, progress=False, arch="bag-of-words")


def marked(model, split):
    work = Predictions(model, split)
    while not work.is_done():
        work.step()
    return work


def test_the_scores_are_those_of_evaluate_and_each_count_is_its_list(model):
    table = noisy.table(200, seed=1)
    table.loc[:4, "text"] = "球队"
    split = load_split(table)
    work, expected = marked(model, split), metrics.evaluate(model, split.texts, split.labels)
    assert work.scores["unseen"] == 5
    assert work.scores.keys() == expected.keys()
    assert all(work.scores[key] == expected[key] for key in expected if key != "calibration")
    assert work.scores["calibration"]["error"] == pytest.approx(expected["calibration"]["error"])
    for cell, count in np.ndenumerate(expected["confusion"]):
        assert len(found := work.cell(cell)) == count
        assert (np.diff(work.confidence[found]) <= 0).all()
    assert work.table().probability.isna().sum() == 5


def test_the_class_that_was_clicked_is_marked_first(model):
    work, card = Predictions(model, held_out.rows_of(model)), np.full((3, 3), -1)
    work.step(first=2, seconds=0)
    assert [work.is_done(c) for c in (0, 1, 2, None)] == [False, False, True, False]
    own = model.card["metrics"]["test"]["confusion"][2]
    assert work.matrix(card).tolist() == [[-1] * 3, [-1] * 3, own]


def test_errors_keep_their_row_numbers_and_columns(model):
    table = noisy.table(80, seed=2).assign(row="theirs", prediction="theirs too")
    split = load_split(table)
    errors = marked(model, split).errors()
    assert list(errors) == ["row (2)", *table, "true label", "prediction (2)", "probability"]
    assert errors.id.tolist() == split.rows.id[errors["row (2)"]].tolist()
    assert errors["prediction (2)"].tolist() == model.predict(errors.text.tolist())
    assert len(errors) == (np.array(model.predict(split.texts)) != split.labels).sum() > 0


def test_the_cards_rows_are_told_from_others_in_either_order_of_fields(model):
    split = held_out.rows_of(model)
    turned = rejoined(split, model, last_first=True)
    assert turned.texts != split.texts
    assert Predictions(model, split).has_the_rows_of("test")
    assert Predictions(model, turned).has_the_rows_of("test")
    assert not Predictions(model, replace(split, labels=split.labels[::-1])).has_the_rows_of("test")
    assert not Predictions(model, split.take(range(10))).has_the_rows_of("test")


def test_a_label_that_the_model_lacks_is_named(model):
    with pytest.raises(UserError, match="'fish'"):
        Predictions(model, load_split(noisy.table(20).replace("birds", "fish")))


def test_typos_blind_a_bag_of_words(model):
    rows = robustness.sample(held_out.rows_of(model))
    clean, spoilt = (robustness.accuracy(model, rows, share, KINDS) for share in (0, 1))
    assert clean == model.card["metrics"]["test"]["accuracy"] > spoilt + 0.2
    curve = robustness.steadiness(model, "robin heron finch", KINDS)
    assert (curve[0], curve[-1]) == (1, 0)
    assert robustness.steadiness(model, "", KINDS) is None


def test_only_cards_of_the_same_rows_are_tested_against_each_other(model):
    def card(name, hashed="same", **scores):
        data = model.card["data"] | {"split_hashes": {"test": hashed}}
        test = model.card["metrics"]["test"] | {"rows": 1000, "accuracy": 0.8} | scores
        return model.card | {"name": name, "bytes": 2e6, "data": data, "metrics": {"test": test}}

    cards = [card("a"), card("b", accuracy=0.85), card("c", "other"), card("stopped", rows=50)]
    table = standings.table(cards, cards[0]).set_index("model")
    assert table.index[0] == "b"
    assert table.p.dropna().to_dict() == {"b": pytest.approx(0.00326, abs=1e-5)}
    assert table.same_rows.to_dict() == {"b": True, "a": True, "c": False, "stopped": False}
    assert standings.z_test(card("a", ""), card("b", "")) is None
