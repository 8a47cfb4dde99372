import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn.training import hardware, runner
from charcnn.training.loop import best_epoch, trainer_for
from charcnn.training.recipes import recipe_for


def trainer_of(run):
    return trainer_for(run, {}, hardware.find("cpu", "float32"))


def test_the_seed_decides_the_model(tiny, same_weights):
    before = torch.get_rng_state()
    first, again, other = (runner.carry_out(tiny(seed=s), progress=False) for s in (1, 1, 2))
    assert same_weights(first, again) and not same_weights(first, other)
    assert torch.equal(before, torch.get_rng_state())


def test_zhang_and_lecuns_rate_is_halved_every_three_epochs_ten_times(tiny):
    options = {"filters": 4, "hidden": 4}
    training = trainer_of(tiny(arch="small", recipe="paper", epochs=4, options=options, length=123))
    (optimiser,) = training.optimisers
    group, each = optimiser.param_groups[0], training.steps_per_epoch
    assert [group["lr"] for _ in training.steps()] == [0.01] * 3 * each + [0.005] * each
    assert isinstance(optimiser, torch.optim.SGD) and group["momentum"] == 0.9
    assert training.recipe.pace(100 * each, each) == 0.5**10


def test_wood_doughtys_rate_is_constant():
    recipe = recipe_for("cnn-a", "paper", None, 1000)
    assert (recipe.optimiser, recipe.learning_rate, recipe.window) == ("adam", 1e-4, 3)
    assert {recipe.pace(step, 8) for step in range(0, 1600, 50)} == {1}


def test_a_plateau_beats_a_lucky_epoch():
    scores = [0.5, 0.9, 0.5, 0.7, 0.8, 0.7, 0.4]
    assert (best_epoch(scores, 1), best_epoch(scores, 3)) == (2, 5)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=2, max_size=12), st.sampled_from([1, 3, 5]))
def test_the_best_epoch_is_one_whose_weights_were_kept(scores, window):
    recent = range(len(scores) - window // 2, len(scores) + 1)
    if len(scores) != window:  # until a window is full, the latest epoch stands in
        assert best_epoch(scores, window) in (best_epoch(scores[:-1], window), *recent)
    else:
        assert best_epoch(scores, window) in recent


def test_the_best_epoch_is_stored_not_the_last(tiny, monkeypatch):
    scores = iter([0.2, 0.9, 0.3])
    monkeypatch.setattr(
        "charcnn.training.loop.dev_scores",
        lambda *_: dict.fromkeys(["dev_accuracy", "dev_score"], next(scores)),
    )
    training = trainer_of(tiny(epochs=3))
    seen = [next(training.network.parameters()).clone() for p in training.steps() if not p.losses]
    assert torch.equal(next(training.best().parameters()), seen[1])
    assert not torch.equal(seen[1], seen[2])


def test_a_rare_class_is_not_given_up_on(tiny):
    # Every rare row is marked, but so are twice as many common ones: plain accuracy says give up.
    rng = np.random.default_rng(0)
    noise = ["".join(rng.choice(list("abcdefgh"), 10)) for _ in range(2000)]
    texts = [text + " zq" * (i % 40 < 3) for i, text in enumerate(noise)]
    labels = ["common" if i % 40 else "rare" for i in range(2000)]
    rows = pd.DataFrame({"text": texts, "label": labels})
    model = runner.carry_out(tiny(epochs=5), {"data": rows[:1600], "test": rows[1600:]}, False)
    scores = model.card["metrics"]["test"]["per_class"]
    assert scores["rare"]["recall"] > 0.8 and scores["common"]["recall"] > 0.9


def test_the_test_split_steers_nothing(tiny, keyword_rows, same_weights):
    train, test = keyword_rows[:140], keyword_rows[140:]
    wrong = test.assign(label=np.roll(test["label"], 1), text=test["text"] + " é")[:40]
    first, second = (
        runner.carry_out(tiny(), {"data": train, "test": rows}, False) for rows in (test, wrong)
    )
    assert same_weights(first, second) and first.encoder == second.encoder
    assert first.card["calibration"] == second.card["calibration"]
    assert first.card["metrics"]["test"] != second.card["metrics"]["test"]


@pytest.mark.parametrize("arch", ["ngram-convnet", "small", "gru"])
@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_a_gpu_trains_a_model_that_a_cpu_serves(tiny, device, arch):
    if not getattr(torch, device).is_available():
        pytest.skip(f"no {device} device")
    run = tiny(data="keyword", arch=arch, options={}, epochs=None, device=device, precision=None)
    model = runner.carry_out(run, progress=False)
    assert model.card["metrics"]["test"]["accuracy"] > 0.9
    assert next(model.network.parameters()).device.type == "cpu"
