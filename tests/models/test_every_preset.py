"""What must hold for every architecture in the table, whoever added it."""

import copy
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch

import charcnn
from charcnn import store
from charcnn.models.presets import PRESETS, full_options
from charcnn.saliency import METHODS, Question, attribute
from charcnn.text.encoders import PAD, UNKNOWN

TEXT = "the xq quartz a wjk"


def logits(model, texts):
    return model.network(torch.from_numpy(model.encoder.encode(texts)))


def assert_on_top(why, word):
    start = why.text.index(word)
    assert len(why.scores) == len(why.text)
    assert start <= np.argmax(why.scores) < start + len(word)


# Narrowed, "large" is "small" again, so its other seeds would repeat those runs to the bit.
@pytest.mark.parametrize(
    ("arch", "seed"), [(a, seed) for a in PRESETS for seed in range(1 if a == "large" else 3)]
)
def test_learns_a_planted_keyword(trained, arch, seed):
    assert trained(arch, seed).card["metrics"]["test"]["accuracy"] > 0.9


def test_texts_of_any_length(model):
    limit = model.encoder.length
    texts = [("violin " * 15_000)[:n] for n in (0, 1, limit - 1, limit, limit + 1, 100_000)]
    texts += ["   ", "\ud83d", "👩‍👩‍👧"]
    labels, probabilities = model.classify(texts)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert None not in labels[2:6]
    assert labels[:1] + labels[6:8] == [None] * 3
    assert (labels[8] is None) == (model.encoder.kind != "subwords")  # which knows emoji
    for text, label in zip(texts, labels, strict=True):
        why = model.explain(text, "input-x-gradient")
        assert (why.prediction, len(why.scores)) == (label, len(text))
        assert np.isfinite(why.scores).all()


def test_a_text_reads_the_same_alone_and_beside_a_long_one(model):
    for text in ("", "q", "qu", TEXT):
        together = logits(model, [text, "falcon zz " * 30])
        assert torch.allclose(logits(model, [text])[0], together[0], atol=1e-4)


def test_padding_and_unknown_ids_embed_as_zeros(model):
    ids = torch.from_numpy(model.encoder.encode([TEXT + " ж", "a"]))
    assert (ids == PAD).any() and (ids == UNKNOWN).any()
    assert not model.network.embed(ids)[ids <= UNKNOWN].any()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_scores_each_code_point_and_repeats(model, method):
    why = model.explain(TEXT, method)
    assert why.label == "quartz"
    assert len(why.scores) == len(TEXT) and any(why.scores)
    assert why.scores == model.explain(TEXT, method).scores


@pytest.mark.parametrize(
    "text", ["İİİİ ж QUARTZ жж", "e\u0301e\u0301e\u0301e\u0301 👩‍👩‍👧 QUARTZ ع"]
)
def test_highlights_stay_on_the_keyword(model, text):
    assert_on_top(model.explain(text, target="quartz"), " QUARTZ ")


def test_highlights_survive_truncation(model):
    text = "İ" * 400 + " quartz ж" if model.encoder.backward else "ж quartz " + "İ" * 400
    why = model.explain(text, target="quartz")
    cut = np.array(why.visibility) == "cut"
    assert cut.sum() > 200 and not np.array(why.scores)[cut].any()
    assert why.visibility[text.index("q")] == "seen"
    assert sum(why.scores[text.index("q") :][:6]) > 0


def test_integrated_gradients_is_complete_within_its_reported_error(model):
    why = model.explain(TEXT, target="quartz", against="violin")
    x = model.network.stem(model.network.embed(ids := torch.tensor(model.encoder.encode([TEXT]))))
    ends = model.network.head(torch.cat([x, 0 * x]), (ids != PAD).expand(2, -1))
    odds = ends[:, model.labels.index("quartz")] - ends[:, model.labels.index("violin")]
    shown = np.log(why.probabilities["quartz"] / why.probabilities["violin"])
    change = (odds[0] - odds[1]).item() * shown / odds[0].item()  # in calibrated log-odds
    assert abs(sum(why.scores) - change) <= (why.error + 1e-3) * abs(change)
    assert why.error < 0.05


def test_explaining_leaves_another_threads_prediction_alone(model):
    before, during = model.predict_proba([TEXT, "violin"]), []

    def answer(logits):  # saliency calls this in the middle of its work
        during.append(pool.submit(model.predict_proba, [TEXT, "violin"]).result())
        return logits

    with ThreadPoolExecutor(1) as pool:
        for method in METHODS:
            attribute(model.network, model.encoder.locate(TEXT), Question(0, [1], answer), method)
    assert len(during) >= len(METHODS)
    assert all(np.array_equal(probabilities, before) for probabilities in during)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_model_that_has_been_used_can_be_copied(model, duplicate):
    why = model.explain(TEXT)
    other = duplicate(model)
    assert other.explain(TEXT) == why
    other.network.load_state_dict(model.network.state_dict())
    assert torch.equal(logits(other, [TEXT]), logits(model, [TEXT]))


def test_an_edit_to_any_weight_or_buffer_takes_effect_at_once(model):
    network, ids = copy.deepcopy(model.network), torch.tensor(model.encoder.encode([TEXT]))
    torch.manual_seed(0)
    tensors = [*network.named_parameters(), *network.named_buffers()]
    assert tensors
    for name, tensor in tensors:
        before, saved = network(ids), tensor.clone()
        tensor.data.copy_(torch.zeros_like(tensor) if tensor.any() else torch.ones_like(tensor))
        unused = copy.deepcopy(network)  # it has never seen the old values
        assert torch.equal(network(ids), unused(ids)), name
        if name.endswith("weight"):
            assert not torch.equal(network(ids), before), name
        tensor.data.copy_(saved)


def test_an_edit_through_the_state_dict_reaches_the_weights(model):
    network = copy.deepcopy(model.network)
    for tensor in network.state_dict().values():
        tensor.zero_()
    assert not torch.cat([weight.flatten() for weight in network.parameters()]).any()


def test_a_stored_model_is_the_same_model(model, tmp_path):
    store.save(model, store.pack(model.network.state_dict(), False), tmp_path / "copy")
    loaded = charcnn.load(tmp_path / "copy")
    assert loaded.encoder == model.encoder
    assert torch.equal(logits(loaded, [TEXT]), logits(model, [TEXT]))
    assert not any(t.is_meta for t in (*loaded.network.parameters(), *loaded.network.buffers()))


def test_the_preset_knows_whether_there_are_kernels(model):
    assert PRESETS[model.card["arch"]].kernels == (model.network.describe_kernels() is not None)


def test_a_grid_holds_only_valid_options():
    grids = json.loads(json.dumps({arch: preset.grid for arch, preset in PRESETS.items()}))
    cells = [(arch, *cell) for arch, grid in grids.items() for cell in grid.items()]
    assert cells
    for arch, name, values in cells:
        assert values and [full_options(arch, {name: value})[name] for value in values] == values


@pytest.mark.parametrize(
    ("arch", "encoding"),
    [
        ("cnn-a", "bytes"),
        ("cnn-a", "pinyin"),
        ("char-ngrams", "bytes"),
        ("char-ngrams", "pinyin"),
        ("bag-of-words", "pinyin"),
    ],
)
def test_highlights_land_on_the_hanzi(train, arch, encoding):
    rng = np.random.default_rng(0)
    words = ["足球", "股票"] * 150
    noise = ["".join(rng.choice(list("的一是了我不人在他有"), 8)) for _ in words]
    texts = [n[: i % 7] + w + n[i % 7 :] for i, (n, w) in enumerate(zip(noise, words, strict=True))]
    model = train(arch, pd.DataFrame({"text": texts, "label": words}), encoding=encoding)
    why = model.explain("İ我不在股票的人")
    assert why.label == "股票"
    assert_on_top(why, "股票")
