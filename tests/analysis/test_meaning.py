"""What kernels, deeper units and words mean to a model."""

import numpy as np
import pandas as pd
import pytest

from charcnn import store
from charcnn.analysis import ablation, kernels, layers, occurrences, phrases
from charcnn.data.dataset import Split
from charcnn.figures import tables, tiles

TEXT = "Late goal sends the champions into the cup final"
MARKUP = "<!-- <b>x</b>"


@pytest.fixture(scope="module")
def small():
    return store.load_shared("ag-news-small")


@pytest.mark.parametrize("name", ["ag-news-small", "ag-news-cnn-b", "ag-news-ngram-convnet"])
@pytest.mark.parametrize("text", ["oil", "a", TEXT])
def test_the_ranking_and_the_bars_use_the_same_windows(name, text):
    model = store.load_shared(name)
    peaks = kernels.peaks(model, text)
    for kernel in (int(peaks.argmax()), 0, len(peaks) - 1):
        highest = kernels.trace(model, kernel, text).response.max()
        assert peaks[kernel] == pytest.approx(highest, abs=1e-4)


def test_switching_kernels_off_moves_only_a_copy(small):
    whole, top = small.predict_proba([TEXT])[0], np.argsort(-kernels.peaks(small, TEXT))[:40]
    before, after = ablation.before_and_after(small, top.tolist(), TEXT)
    assert after[whole.argmax()] < whole.max() - 0.01
    assert (before == whole).all() and (small.predict_proba([TEXT])[0] == whole).all()
    assert not kernels.peaks(ablation.without(small, top.tolist()), TEXT)[top].any()


def test_kernels_are_grouped_by_the_class_that_they_help_most():
    gains = np.array([[1, -1], [-2, 2], [0, 0], [3, -3]])
    assert ablation.by_class(gains) == {0: [3, 0], 1: [1], -1: [2]}


def test_a_units_phrases_are_what_it_sees_where_it_is_highest(small):
    texts = ["", "oil prices rose again today", TEXT, "a new phone is out"]
    searched, stage = [phrases.peaks(small, text) for text in texts], layers.flow(small, TEXT)[2]
    frame, channel = np.unravel_index(stage.values.argmax(), stage.values.shape)
    top = phrases.top(searched, 2, channel)
    assert (TEXT[slice(*stage.spans[frame])], stage.values.max()) in [
        (match.text, match.response) for match in top
    ]
    assert [m.response for m in top] == sorted((m.response for m in top), reverse=True)


def test_a_word_is_found_whole_in_any_case_and_counted_by_class():
    texts = ["Oil, again", "soil", "no", f"OIL {MARKUP}", "石油价格", "c++ (and) oils"]
    split = Split(texts, ["a", "a", "a", MARKUP, "z", "z"], pd.DataFrame(index=range(6)))
    oil = occurrences.find(split, "oil")
    assert [(one.label, one.count, one.total) for one in oil] == [(MARKUP, 1, 1), ("a", 1, 3)]
    assert oil[1].examples == [("", "Oil", ", again")]
    for word in ("石油", "c++", "(and)"):
        assert [one.label for one in occurrences.find(split, word)] == ["z"]
    assert "<!--" not in tables.occurrences(oil)
    assert "<!--" not in tiles.tiles({MARKUP: [0]}, [[MARKUP]], np.zeros(1), 0, [])
