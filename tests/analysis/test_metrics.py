from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import calibration as sk_calibration
from sklearn import metrics as sk

from charcnn import inference
from charcnn.analysis import metrics, report
from charcnn.training import calibration

quick = settings(max_examples=25, derandomize=True, deadline=None)
CLASS = st.integers(0, 3)


def model_that_says(probabilities, labels):
    answers = ([None if row[0] == 0.6 else labels[np.argmax(row)] for row in probabilities],)
    return SimpleNamespace(labels=labels, classify=lambda *_: (*answers, np.array(probabilities)))


@quick
@given(st.lists(st.tuples(CLASS, CLASS), min_size=1, max_size=40))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_figures_are_scikit_learns(pairs):
    actual, guessed = np.array(pairs).T
    found = metrics.scores("abcd", actual, guessed, np.ones(len(pairs)), actual, 0)
    assert found["confusion"] == sk.confusion_matrix(actual, guessed, labels=range(4)).tolist()
    assert found["accuracy"] == pytest.approx(sk.accuracy_score(actual, guessed))
    assert found["macro_f1"] == pytest.approx(sk.f1_score(actual, guessed, average="macro"))
    assert found["macro_recall"] == pytest.approx(sk.balanced_accuracy_score(actual, guessed))
    expected = sk.precision_recall_fscore_support(actual, guessed, labels=range(4))
    for key, values in zip(("precision", "recall", "f1", "rows"), expected, strict=True):
        assert [own[key] for own in found["per_class"].values()] == pytest.approx(values)


def test_the_interval_is_wilsons():
    assert metrics.wilson(81, 263) == pytest.approx([0.2553, 0.3662], abs=1e-4)
    assert metrics.wilson(0, 5) == pytest.approx([0, 0.4345], abs=1e-4)


def test_reliability_is_scikit_learns_curve():
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.2, 1, 2000)
    right = rng.random(2000) < confidence - 0.15
    found = metrics.reliability(confidence, right)
    accuracy, sure = sk_calibration.calibration_curve(right, confidence, n_bins=10)
    assert [band["accuracy"] for band in found["bins"]] == pytest.approx(accuracy)
    assert [band["confidence"] for band in found["bins"]] == pytest.approx(sure)
    assert found["error"] == pytest.approx(0.15, abs=0.02)


def test_lengths_fall_into_bands_that_start_at_their_edge():
    bands = metrics.by_length(np.array([0, 19, 20, 100_000]), np.array([True, False, True, False]))
    assert [tuple(band.values()) for band in bands] == [(0, 2, 0.5), (20, 1, 1), (1280, 1, 0)]


def test_an_unseen_text_counts_as_the_largest_class_and_the_report_says_so():
    model = model_that_says([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]], ["big", "rare"])
    texts, truth = ["a", "?", "b"], ["big", "rare", "rare"]
    scores = metrics.evaluate(model, texts, truth)
    assert scores["confusion"] == [[1, 0], [1, 1]]
    assert metrics.correct(model, texts, truth).tolist() == [True, False, True]
    said = " ".join(report.on_scores(scores))
    assert "Accuracy 66.7% on 3 rows" in said
    assert "no better than guessing" in said
    assert "Too few rows to judge: big, rare." in said
    assert "no label (1) count as its largest class" in said


def test_a_good_score_on_enough_rows_gets_no_warning():
    model = model_that_says([[0.9, 0.1], [0.1, 0.9]] * 50, ["a", "b"])
    assert len(report.on_scores(metrics.evaluate(model, ["x"] * 100, ["a", "b"] * 50))) == 2


@quick
@given(st.integers(1, 99), st.integers(1, 99))
def test_the_z_test_is_a_chi_squared_test(a, b):
    z, p = metrics.two_proportions(a, b, 100)
    expected = stats.chi2_contingency([[a, 100 - a], [b, 100 - b]], correction=False)
    assert (z**2, p) == pytest.approx((expected.statistic, expected.pvalue))
    assert np.sign(z) == np.sign(a - b)


@quick
@given(st.integers(0, 200), st.integers(1, 200))
def test_mcnemars_test_is_a_binomial_test(a, b):
    assert metrics.mcnemar(a, b) == pytest.approx(stats.binomtest(a, a + b).pvalue)


@pytest.mark.parametrize(("lost", "verdict"), [(0, "could be chance"), (12, "first is better")])
def test_a_comparison_ends_in_a_verdict(lost, verdict):
    result = metrics.compare(np.ones(100, bool), np.arange(100) >= lost)
    assert (result["mcnemar"]["only_first"], result["mcnemar"]["only_second"]) == (lost, 0)
    assert verdict in report.on_comparison(result | {"models": ["first", "second"]})[-1]


def test_calibration_finds_the_temperature_of_short_and_of_long_texts():
    rng = np.random.default_rng(0)
    honest = 2 * rng.normal(size=(6000, 3))
    truth = (honest + rng.gumbel(size=honest.shape)).argmax(axis=1)  # a draw from the softmax
    lengths = np.resize([5, 300], 6000)
    logits = honest * np.where(lengths == 5, 3.0, 1.5)[:, None]
    found = calibration.fit(logits, truth, lengths, usual=200)
    assert found["temperatures"] == pytest.approx([3, 1.5], rel=0.1)
    cooled = logits / inference.temperature(found, lengths)[:, None]
    before, after = (sk.log_loss(truth, special.softmax(x, axis=1)) for x in (logits, cooled))
    assert after < before


def test_a_flawless_dev_split_does_not_promise_certainty():
    found = calibration.fit(np.eye(2)[[0, 1] * 5], np.array([0, 1] * 5), [50] * 10, usual=50)
    assert 0.3 < found["temperatures"][1] < 1


def test_a_rare_class_gets_the_head_start_that_its_weight_asks_for():
    truth = np.array([0] * 1900 + [1] * 100)
    logits = np.tile([0.0, -5.0], (2000, 1))  # they say nothing but "never the rare class"
    found = calibration.fit(logits, truth, [50] * 2000, 50, weights=np.array([1.0, 10.0]))
    shares = inference.calibrate(found, torch.from_numpy(logits[:1]), [50]).softmax(1)[0]
    assert shares[1].item() == pytest.approx(1000 / 2900, abs=0.01)
    assert found["head_starts"][0] == 0
