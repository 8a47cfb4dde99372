"""Each claim of the lesson on pretraining, on the bundled pretrained network."""

import numpy as np
import pytest
import torch
from streamlit.testing.v1 import AppTest

from charcnn import paths
from charcnn.analysis import demos
from charcnn.models.fast.distinct_words import factor, features
from charcnn.ui.server.visitor import Visitor
from charcnn.ui.views.pretraining import SETS, models, probabilities


@pytest.mark.parametrize("name", SETS)
def test_without_pretraining_a_new_word_stays_near_a_half(name):
    examples = sum(SETS[name]["classes"].values(), [])
    assert len(examples) == 8
    assert not [word for word in SETS[name]["words"] if word in " ".join(examples).lower()]
    assert probabilities(name)["Without pretraining"] == pytest.approx([0.5] * 8, abs=0.1)
    labels = np.repeat(list(SETS[name]["classes"]), 4).tolist()
    assert models(name)["Without pretraining"].predict(examples) == labels  # it has learnt these


def test_with_pretraining_new_words_fall_on_the_right_side_but_negation_does_not():
    praise = probabilities("Reviews")["With pretraining"]
    assert min(praise[:4]) > 0.7 and max(praise[4:]) < 0.45
    why = models("Reviews")["With pretraining"].explain("The soup was not good")
    assert why.prediction == "Praise"
    assert sum(why.scores[-4:]) > -sum(why.scores[-8:-5]) > 0  # "good" and "not"


def test_words_of_like_meaning_lie_close_together():
    embedder = models("Reviews")["With pretraining"].network.embedder
    (vectors,) = features(embedder, factor(["delicious", "wonderful", "awful", "staff"]))
    close, *others = torch.cosine_similarity(vectors[:1], vectors[1:]).tolist()
    assert close > max(others)


def test_pretraining_brings_a_stereotype_along():
    woman = dict(
        zip(SETS["People"]["words"], probabilities("People")["With pretraining"], strict=True)
    )
    assert woman["nurse"] > 0.65 and woman["engineer"] < 0.35


def test_a_student_sees_both_answers_and_the_evidence():
    page = AppTest.from_file(paths.APP_ROOT / "pages" / "lessons.py", default_timeout=60)
    page.session_state.visitor = Visitor(lessons="6 · Pretraining", takeaway="6-pretraining")
    assert not page.run().exception
    assert demos.read("6-pretraining").takeaway in [part.value for part in page.markdown]
    assert len(page.get("plotly_chart")) == 2
    for text in ("", "<b>🙂</b> $a$ :red[球]", "Привет"):
        assert not page.text_input[0].set_value(text).run().exception
