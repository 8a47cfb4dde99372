from dataclasses import replace

import pandas as pd
import pytest

from charcnn.errors import UserError
from charcnn.text import rewrite
from charcnn.text.encoders import FIRST, Encoder, paper_encoder
from charcnn.training.run import Run
from charcnn.training.task import set_up

ALPHABET = replace(paper_encoder(), requires="letters")
ENGLISH, FRENCH, CHINESE = "Plain words, “quoted”", "Déjà vu à l'été", "《中国》足球新闻"


def rows(text, **more):
    texts = [f"{text} {i}" for i in range(60)]
    return pd.DataFrame({"label": ["a", "b"] * 30, **more, "text": texts})


def own(text, **settings):
    return set_up(Run("DataFrame", **{"arch": "small"} | settings), {"data": rows(text)})[1].encoder


@pytest.fixture
def named(tmp_path, monkeypatch):
    """The encoder for a set of the catalogue, whose files hold the given text."""
    monkeypatch.setenv("CHARCNN_DATA", str(tmp_path))

    def named(name, text, **settings):
        (tmp_path / name).mkdir(exist_ok=True)
        rows(text).to_csv(tmp_path / name / "train.csv", index=False)
        return set_up(Run(name, **{"arch": "small"} | settings), {})[1].encoder

    return named


def test_the_alphabet_is_for_the_papers_sets_and_recipe(named):
    assert named("ag-news", ENGLISH) == own(ENGLISH, recipe="paper") == ALPHABET
    assert named("semeval2017", ENGLISH) == ALPHABET
    assert not named("ag-news", ENGLISH, arch="cnn-a").backward


def test_hanzi_reach_the_alphabet_through_pinyin(named):
    for encoder in (named("chinese-headlines", CHINESE), named("sogou", "zu2 qiu2")):
        assert encoder.pinyin and encoder.vocabulary == paper_encoder().vocabulary
    assert "足" in own(CHINESE).vocabulary


def test_otherwise_accents_are_seen_and_the_beginning_is_kept(named):
    assert not own(ENGLISH).backward
    for encoder in (own(FRENCH), own(FRENCH, recipe="paper"), named("lid-tatoeba", FRENCH)):
        assert (encoder.encode(["e\u0301té à"]) >= FIRST).all()
        assert encoder.prepare("été" + "x" * 5000).startswith("été")


def test_the_second_papers_limits_and_tokens(named):
    tweets = named("semeval2017", "@me http://a.b", arch="gru")
    assert tweets.length == 144 and {rewrite.URL, rewrite.MENTION} < set(tweets.vocabulary)
    assert named("lid-tatoeba", FRENCH, arch="gru").length == 128
    assert named("lid-tatoeba", FRENCH, arch="gru", encoding="bytes").length == 288
    assert named("sst2", ENGLISH, arch="gru", encoding="bytes").length == 160
    mine = named("semeval2017", ENGLISH, arch="gru", length=50, social=False)
    assert (mine.length, mine.social) == (50, False)


def test_named_settings_are_honoured():
    assert own(FRENCH, encoding="alphabet", length=200) == replace(ALPHABET, length=200)
    assert (own(FRENCH, encoding="alphabet", social=True).encode(["@me"]) >= FIRST).all()
    assert own(FRENCH, arch="char-ngrams", encoding="bytes").kind == "byte-ngrams"
    assert "9" in own(FRENCH).vocabulary and "9" not in own(FRENCH, min_count=20).vocabulary


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoding": "morse"}, "choose from: alphabet"),
        ({"encoding": "bytes", "arch": "bag-of-words"}, "choose from: words, pinyin"),
        ({"length": 0}, "from 1 to 20,000"),
        ({"length": 10**9}, "from 1 to 20,000"),
        ({"length": 2.5}, "whole number"),
        ({"min_count": 0}, "at least 1"),
        ({"min_count": 10**6}, "lower the minimum count"),
        ({"min_count": 3, "encoding": "alphabet"}, "vocabulary is fixed"),
        ({"vectors": "some.bin"}, "uses no word vectors"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(UserError, match=message):
        own(ENGLISH, **settings)


def test_an_alphabet_that_sees_nothing_is_refused():
    table = pd.DataFrame({"label": ["a", "b"] * 30, "text": ["ж" * n for n in range(1, 61)]})
    with pytest.raises(UserError, match="can see none"):
        set_up(Run("DataFrame", arch="small", encoding="alphabet"), {"data": table})


@pytest.mark.parametrize("encoding", ["alphabet", "characters"])
def test_truncation_spares_the_title(encoding):
    run = Run("DataFrame", arch="small", encoding=encoding, length=130, text=["title", "text"])
    task = set_up(run, {"data": rows("body " * 100, title="headline")})[1]
    assert all("headline" in text for text in task.train.texts)


def test_each_text_is_prepared_once(monkeypatch):
    calls, prepare = [], Encoder.prepare
    monkeypatch.setattr(Encoder, "prepare", lambda self, t: calls.append(t) or prepare(self, t))
    own(FRENCH)
    assert len(calls) == len(set(calls)) > 0
