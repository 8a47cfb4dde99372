import pytest
import torch

import charcnn
from charcnn.analysis import flip, sanity_checks
from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.figures import checks
from charcnn.models import presets
from charcnn.saliency import METHODS
from charcnn.text.choice import learnt_encoder

TEXT = "Champions win the cup final"


@pytest.fixture(scope="module")
def news():
    return charcnn.load("ag-news-small")


def untrained(arch):
    settings = presets.preset(arch).encoder
    encoder = learnt_encoder("characters", length=123, **settings).fit(["a cup é", "a cup"], 1)
    torch.manual_seed(0)
    network = presets.build(arch, {}, encoder, 2).freeze()
    card = {"name": arch, "arch": arch, "options": {}, "labels": ["x", "y"]}
    card |= {
        "class_shares": [0.5, 0.5],
        "calibration": {"lengths": [9, 99], "temperatures": [1, 1]},
    }
    return Classifier(encoder, network, card)


def test_blanking_the_top_characters_hurts_more_than_random_ones(news):
    found = sanity_checks.check(news, TEXT)
    curve = found.blanking
    assert list(found.maps) == list(METHODS)
    start = found.maps["occlusion"].probabilities["Sports"]
    assert [curve.top_first[0], curve.at_random[0]] == pytest.approx([start, start], abs=1e-4)
    assert sum(curve.top_first) < sum(curve.at_random)
    assert list(checks.blanking_curve(curve).data[0].y) == curve.top_first


def test_random_weights_give_another_map_and_leave_the_model_alone(news):
    before = news.explain(TEXT)
    other = sanity_checks.with_random_weights(news).explain(TEXT, target=before.label)
    assert sanity_checks.agreement(before, before) == pytest.approx(1)
    assert abs(sanity_checks.agreement(before, other)) < 0.8
    assert news.explain(TEXT).scores == before.scores


def test_the_edits_found_really_change_the_prediction(news):
    found = flip.flip(news, TEXT)
    assert news.predict([TEXT, found.text]) == [found.before, found.after]
    assert found.before != found.after
    assert 1 <= len(found.edits) <= flip.MAX_EDITS


def test_edits_are_marked_and_markup_stays_text():
    found = flip.Flip(list("<ab>"), {1: "", 2: "b&", 3: "x"}, "p", "q", (0.9, 0.1))
    assert found.text == "<b&x"
    marked = "&lt;<del>a</del>b<ins>&amp;</ins><del>&gt;</del><ins>x</ins>"
    assert marked in checks.edited_text(found)


@pytest.mark.parametrize("arch", [arch for arch in presets.PRESETS if arch != "large"])
def test_both_checks_run_on_every_kind_of_model(arch):
    model = untrained(arch)
    assert len(sanity_checks.check(model, "a cup", "input-x-gradient").untrained.scores) == 5
    for text in ("a", "a cup"):
        found = flip.flip(model, text)
        assert model.predict([found.text]) == [found.after]


@pytest.mark.parametrize("check", [sanity_checks.check, flip.flip])
@pytest.mark.parametrize(
    ("text", "message"), [("", "no text"), ("中文", "see none"), ("a" * 601, "600 characters")]
)
def test_texts_that_cannot_be_checked_are_refused(news, check, text, message):
    with pytest.raises(UserError, match=message):
        check(news, text)
