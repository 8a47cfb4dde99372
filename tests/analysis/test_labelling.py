import numpy as np
import pandas as pd
import pytest

import charcnn
from charcnn.analysis.labelling import Labeller, scorable
from charcnn.data.layout import Reading
from charcnn.data.tables import Table
from charcnn.errors import UserError

AUTOMATIC = Reading()


def table(seed, rows=60):
    rng, labels = np.random.default_rng(seed), ["red", "blue"] * (rows // 2)
    noise = ["".join(rng.choice(list("fghjk"), 12)) for _ in labels]
    translation = [
        f"it is all so very {label} {word}" for label, word in zip(labels, noise, strict=True)
    ]
    columns = {"comment": noise, "translation": translation, "colour": labels}
    return pd.DataFrame(columns | {"label": "other"})


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    options = {"arch": "bag-of-words", "text": "translation", "label": "colour"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHARCNN_HOME", str(tmp_path_factory.mktemp("home")))
        return [charcnn.train(table(seed), progress=False, **options) for seed in (0, 1)]


def test_a_model_reads_its_own_columns_unless_told_otherwise(models, tmp_path):
    fresh = table(2)
    (rows,) = scorable(models[:1], fresh, AUTOMATIC).splits
    assert (rows.texts, rows.labels) == (fresh.translation.tolist(), fresh.colour.tolist())
    assert scorable(models[:1], fresh, Reading(["comment"])).text == ["comment"]
    fresh.to_csv(tmp_path / "a.csv", index=False)
    file = Table(tmp_path / "a.csv")
    answers = Labeller(models[0], file, file.read()).answers(file.chunks())
    assert [label for _, label, _ in answers] == rows.labels


def test_rows_that_either_model_trained_on_are_left_out_and_counted(models):
    learnt = [60 - model.card["data"]["rows"]["test"] for model in models]
    both = pd.concat([table(0), table(1)], ignore_index=True)
    assert scorable(models[:1], both, AUTOMATIC).trained_on == learnt[0]
    chosen = scorable(models, both, AUTOMATIC)
    assert chosen.trained_on == sum(learnt) and str(sum(learnt)) in chosen.notes[0]
    assert [len(split) for split in chosen.splits] == [120 - sum(learnt)] * 2
    with pytest.raises(UserError, match="No row is left"):
        scorable(models, both.drop(chosen.splits[0].rows.index), AUTOMATIC)


def test_class_numbers_are_those_of_the_models_own_set():
    rows = pd.DataFrame({"text": ["War ends", "Cup final"], "label": [1, 2]})
    chosen = scorable([charcnn.load("ag-news-bag-of-words")], rows, AUTOMATIC)
    assert chosen.splits[0].labels == ["World", "Sports"]
    assert "class 1 as 'World'" in chosen.summary


def test_other_rows_than_the_cards_are_pointed_out(tmp_path, monkeypatch):
    (folder := tmp_path / "ag-news").mkdir()
    rows = table(0).assign(label=["World", "Sports"] * 30)[["comment", "label"]]
    rows.to_csv(folder / "train.csv", index=False)
    monkeypatch.setenv("CHARCNN_DATA", str(tmp_path))
    (note,) = scorable([charcnn.load("ag-news-bag-of-words")], None, AUTOMATIC).notes
    assert "not those on the card" in note
