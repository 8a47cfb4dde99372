"""What may and may not change a model's answer, and when it gives none."""

import pickle
import textwrap

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import charcnn
from charcnn import registry, store
from charcnn.errors import UserError
from charcnn.text import rewrite
from charcnn.text.encoders import Bytes, Encoder

BUNDLED = sorted(folder.name for folder in registry.BUNDLED.iterdir())
TEXTS = ["A well-made, long-awaited film about oil prices in 2004", "中国队赢得比赛，球迷非常高兴"]


def bundled(name):
    return store.load_shared(registry.BUNDLED / name)


def respellings(text):
    yield from (text.replace(" ", space) for space in ("  ", "\xa0", "\t", "\r\n", "\u3000"))
    yield from (f" {text}\n", f"\ufeff{text}", "\u200b".join(text))
    yield textwrap.fill(text, 12 if text.isascii() else 5)
    yield text.translate({c: c + 0xFEE0 for c in range(0x21, 0x7F)})  # full width
    yield text.translate({ord("a") + i: 0x1D41A + i for i in range(26)})  # mathematical bold


@pytest.mark.parametrize("name", BUNDLED)
@pytest.mark.parametrize("text", TEXTS)
def test_spacing_wrapping_and_width_change_no_answer(name, text):
    labels, probabilities = bundled(name).classify([text, *respellings(text)])
    assert len(set(labels)) == 1
    assert np.ptp(probabilities, axis=0).max() < 1e-5


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(" \n\xa0\u200ba-İｶﾞㄱㅏ\u1100\u1161\u0301\u0323ﬁ½´中🙂", max_size=12), st.booleans())
def test_each_shortcut_makes_its_steps_edits(text, normalise):
    for step in [*rewrite.NORMALISE, rewrite.COMPOSE]:
        assert step.apply(text) == rewrite.edited(text, step.edits(text))
    encoder = Bytes(lower=True, normalise=normalise)
    located = encoder.locate(text)
    assert located.prepared == encoder.prepare(text) and located.kept == (0, len(text))
    assert len(located.spans) == len(located.prepared)


@pytest.mark.parametrize("normalise", [True, False])
def test_a_heap_of_accents_is_cut_short(normalise):
    prepared = Encoder(normalise=normalise).prepare("a" + "\u0301\u0323" * 20_000)
    assert len(prepared) <= rewrite.MAX_MARKS + 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ag-news-small", "Привет, как дела?"),
        ("ag-news-bag-of-words", "Привет, как дела? The"),
        ("dbpedia", "这部电影的结局让观众感到非常失望。"),
        ("chinese-news", "Oil prices rise as MP3 sales fall"),
        ("languages", "1234567"),
        ("languages", "12:30 ???"),
    ],
)
def test_a_text_that_is_mostly_unknown_gets_no_label(name, text):
    model = bundled(name)
    why = model.explain(text)
    assert model.predict([text]) == [None] and why.prediction is None and not any(why.scores)


def test_a_few_unknown_letters_or_none_at_all_need_not_silence_a_model():
    assert bundled("ag-news-small").predict(["Спартак wins the cup final"]) == ["Sports"]
    assert None not in bundled("chinese-news").predict(["iPhone上市", "zho1ng guo2 dui4"])
    for encoder in (Encoder(), Bytes()):
        codes = encoder.fit(["12-34", "ab-56"], 1)
        texts = [codes.prepare(text) for text in ("21-43", "ab中", "a中文")]
        assert codes.sees(texts, codes.units(texts)).tolist() == [True, True, False]


def test_texts_that_are_cut_are_counted(caplog):
    model = bundled("ag-news-small")
    model.predict(["goal " * 300, "goal" + " " * 2000, "ﬁ" * 600])
    assert "reads only the last 1,014 characters: 2." in caplog.text


@pytest.mark.parametrize("table", [pd.DataFrame({"text": ["a", "b"]}), {"text": ["a", "b"]}])
def test_a_whole_table_is_no_list_of_texts(table):
    with pytest.raises(UserError, match="one column"):
        bundled("cldr").predict(table)


@pytest.mark.parametrize("name", ["ag-news-small", "chinese-news"])
def test_a_model_that_has_answered_can_be_pickled(name):
    model = charcnn.load(name)
    before = model.predict_proba(TEXTS)
    assert (pickle.loads(pickle.dumps(model)).predict_proba(TEXTS) == before).all()
