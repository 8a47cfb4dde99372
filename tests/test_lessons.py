"""Each claim that a lesson makes, and the page as a student with no data set sees it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from charcnn import paths, store
from charcnn.analysis import ablation, demos, first_layer, kernels
from charcnn.analysis.demos import CNN, GRU, NGRAMS, SMALL, WORDS
from charcnn.text.encoders import FIRST
from charcnn.text.typos import misspell
from charcnn.ui.server.visitor import Visitor
from charcnn.ui.views.lessons import MAX_FILLER

FILES = sorted(file.stem for file in demos.FOLDER.glob("*.md"))
DOLLAR = "Oil prices climb as the dollar falls"
PROFITS = "Investors cheer as quarterly profits beat forecasts"
OIL = "Oil prices climb as investors brace for weaker profits"
GOAL = "Late goal sends the champions into the cup final"
EXAMPLES = ["Café opens at 9!", DOLLAR, PROFITS, OIL, GOAL]


def says(name, *texts):
    return store.load_shared(name).classify(texts)[0]


@pytest.fixture(scope="module")
def small():
    return store.load_shared(SMALL)


def test_the_picture_drops_case_accents_and_other_scripts(small):
    def picture(text):
        ids = small.encoder.encode([text])[0]
        return np.where(ids >= FIRST, ids, 0).tolist()

    assert small.encoder.size - FIRST == 69 and "\n" in small.encoder.vocabulary
    assert picture("CAFÉ OPENS AT 9!") == picture("Café opens at 9!")
    assert picture("a b") == picture("aéb") == picture("aПb") != picture("aeb")
    assert says(SMALL, "Привет é") == [None]
    assert picture("ab")[0] == picture("b")[0]
    assert small.encoder.locate("a" * 2000).kept == (2000 - 1014, 2000)


def test_the_oil_filter_is_loose_and_can_be_spared(small):
    peaks = kernels.peaks(small, "oil")
    kernel = int(peaks.argmax())
    assert len(peaks) == 256 and set(kernels.of(small).widths) == {7}
    assert (peaks > 0).sum() > 2
    assert kernels.peaks(small, "dollar ")[kernel] > peaks[kernel] / 2

    before = small.predict_proba([DOLLAR])
    labels, after = ablation.without(small, [kernel]).classify([DOLLAR])
    assert labels == says(SMALL, DOLLAR) == ["Business"]
    assert abs(before.max() - after.max()) < 0.08
    assert (small.predict_proba([DOLLAR]) == before).all()  # the shared model is still whole


def test_letters_get_more_weight_mostly_by_being_common(small):
    layer = first_layer.of(small.network, small.encoder)
    remark = first_layer.remark(layer, small.encoder, small.card["character_counts"])
    assert remark.ratio > 2 and 1 < remark.adjusted[1] < remark.adjusted[0] < 1.3


def test_typos_blind_the_bag_of_words_alone():
    texts = [misspell(PROFITS, share) for share in (0, 0.5, 1)] + ["Microsofft"]
    assert says(WORDS, *texts) == ["Business", "Business", None, None]
    assert says(SMALL, *texts) == says(NGRAMS, *texts) == ["Business"] * 3 + ["Sci/Tech"]


def test_ngrams_last_longest_in_a_record_of_todays_models():
    found = demos.recorded("typos")
    today = {name: demos.fingerprint(store.load_shared(name)) for name in demos.TYPO_MODELS}
    assert found["weights"] == today, "run python -m benchmarks.lessons typos"
    words, convnet, ngrams = (np.array(found["accuracy"][n]) for n in (WORDS, SMALL, NGRAMS))
    assert words[-2] > 0.6 and words[-1] < 0.33
    assert convnet[-1] > 0.75 * convnet[0]
    assert (ngrams > convnet).all() and 0.08 < ngrams[-1] - convnet[-1] < 0.13


def test_a_tag_changes_the_topic():
    texts = OIL, f"{OIL} (AP)", f"{OIL} (Reuters)"
    assert says(WORDS, *texts) == ["Business", "World", "Business"]
    assert says(SMALL, *texts) == ["Business"] * 3
    for name in (WORDS, SMALL):
        bare, tagged = says(name, "Smith says he will stay", "Smith says he will stay (SPACE.com)")
        assert bare != tagged == "Sci/Tech"


def test_the_tags_were_counted_in_the_rows_that_trained_the_models():
    found = demos.recorded("tags")
    for name in (WORDS, SMALL):
        assert found["rows"] == store.load_shared(name).card["data"]["rows"]["train"]
    assert found["counts"]["(AP)"]["Business"] < 0.05 * sum(found["counts"]["(AP)"].values())
    assert list(found["counts"]["(SPACE.com)"]) == ["Sci/Tech"]


def test_the_networks_that_pool_keep_the_headline(small):
    texts = [f"{GOAL} {demos.filler(length)}" for length in range(0, MAX_FILLER + 1, 100)]
    assert set(says(CNN, *texts)) == set(says(GRU, *texts)) == {"Sports"}
    assert says(GRU, demos.filler(400)) != ["Sports"]  # so it is the headline that does it
    sports = small.predict_proba(texts)[:, small.labels.index("Sports")]
    assert sports[0] > 0.9 and sports[-1] < 0.33  # a guess is 0.25
    assert len(texts[-1]) < small.encoder.length  # though none of it was cut


def test_the_grus_state_forgets_what_its_pooling_keeps():
    gru = store.load_shared(GRU)
    kept = demos.memory(gru, GOAL)
    assert gru.card["options"]["readout"] == "max"
    assert kept["Last state"][20:].max() < 0.02 and kept["Max-pooled"].min() > 0.7


def test_the_last_state_fails_to_learn_from_long_text():
    found = demos.recorded("long")
    cnn, pooled, last = (np.mean(runs, axis=1) for runs in found["accuracy"].values())
    assert found["lengths"] == [25, 100, 400]
    assert last[0] > 0.9 and last[1:].max() < 0.35 and cnn.min() > 0.95
    assert pooled[1] > 0.95 and 0.4 < pooled[2] < 0.9


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.text(min_size=1, max_size=40))
def test_any_headline_gives_a_memory_curve(headline):
    for curve in demos.memory(store.load_shared(GRU), headline).values():
        assert curve.shape == (demos.MEMORY + 1,) and np.isfinite(curve).all()


@pytest.mark.parametrize("number", range(1, 6))
def test_a_student_gets_the_demo_and_the_takeaway_only_on_asking(number, tmp_path, monkeypatch):
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path))
    monkeypatch.delenv("CHARCNN_DATA", raising=False)
    name = FILES[number]
    lesson = demos.read(name)
    page = AppTest.from_file(paths.APP_ROOT / "pages" / "lessons.py", default_timeout=60)
    page.session_state.visitor = student = Visitor(model="cldr", text="mine", revision=1)

    def shown(takeaway):
        student.lessons = f"{number} · {lesson.title}"
        student.takeaway = name if takeaway else None
        assert not page.run().exception
        return [part.value for part in page.markdown]

    assert lesson.takeaway not in shown(False) and lesson.question in " ".join(shown(False))
    assert page.text_input[-1].value == EXAMPLES[number - 1]  # the text of the claims above
    for toggle in page.toggle:
        toggle.set_value(True)
    assert lesson.takeaway in shown(True) and page.get("plotly_chart")
    for text in ("", "<b>🙂</b> $a$ :red[球]"):
        for box in page.text_input:
            box.set_value(text)
        shown(False)
    assert (student.model, student.text) == ("cldr", "mine")
