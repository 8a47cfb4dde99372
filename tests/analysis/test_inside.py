"""Kernels, layers and encodings, held to what the networks really compute."""

import json
import pickle
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest
from torch import nn

from charcnn import paths
from charcnn.analysis import ablation, first_layer, frames, kernels, layers, votes
from charcnn.classifier import Classifier
from charcnn.errors import UserError
from charcnn.figures import kernel as kernel_figures
from charcnn.figures import layers as layer_figures
from charcnn.figures import one_hot as encoding_figures
from charcnn.figures.wall import wall
from charcnn.models import presets
from charcnn.models.network import Network
from charcnn.text.encoders import ALPHABET, FIRST, Bytes, Encoder, paper_encoder
from charcnn.text.ngrams import Ngrams
from charcnn.text.subwords import Subwords
from charcnn.text.words import Words
from charcnn.ui.server import access
from charcnn.ui.server.visitor import Visitor

TEXT = "the price of oil rose by 3% as the cup final began"
MARKUP = "<!-- <b>x</b> & $a$ *b* :red[c]"
CHARACTERS = Encoder().fit([TEXT + ALPHABET], 1)
NGRAMS = Ngrams(orders=(1, 2, 3)).fit([TEXT + ALPHABET], 1)
SMALL = {"filters": 6, "embedding": 4}
NETWORKS = {
    "small": ({"filters": 6, "hidden": 8}, paper_encoder()),
    "cnn-a": (SMALL | {"layers": 3, "norm": True}, CHARACTERS),
    "cnn-b": (SMALL | {"layers": 2}, Bytes(tuple(map(chr, range(256))))),
    "bytenet": (SMALL, CHARACTERS),
    "gru": ({"hidden": 4, "bidirectional": True, "layers": 2}, CHARACTERS),
    "lstm": ({"hidden": 4}, CHARACTERS),
    "bag-of-words": ({}, Words().fit([TEXT], 1)),
    "char-ngrams": ({}, NGRAMS),
    "ngram-convnet": (SMALL, NGRAMS),
}
CONVOLUTIONAL = ["small", "cnn-a", "cnn-b", "bytenet", "ngram-convnet", "homework"]
ALL = [*NETWORKS, "homework"]


class Homework(Network):
    """A student's network, of stock layers, that says nothing about itself."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(CHARACTERS.size, 4)
        self.layers = nn.Sequential(nn.Conv1d(4, 6, 3), nn.ReLU(), nn.Conv1d(6, 5, 3, stride=2))
        self.output = nn.Linear(5, 3)

    def embed(self, ids):
        return self.table(ids) * (ids >= FIRST).unsqueeze(2)

    def head(self, x, mask):
        return self.output(self.layers(nn.functional.pad(x.mT, (0, 4))).amax(dim=2))


def make(arch):
    torch.manual_seed(0)
    options, encoder = NETWORKS.get(arch, ({}, CHARACTERS))
    network = Homework() if arch == "homework" else presets.build(arch, options, encoder, 3)
    card = {"name": arch, "arch": arch, "labels": ["a", "b", MARKUP], "class_shares": [1 / 3] * 3}
    card["data"] = {"name": "rows.csv", "catalogue": False}
    card["calibration"] = {"lengths": [9, 99], "temperatures": [1, 1]}
    return Classifier(encoder, network.freeze(), card)


def ids_of(model, text):
    return torch.from_numpy(model.encoder.encode([text]))


@pytest.fixture
def planted():
    """A Small ConvNet whose kernel 2 looks for "oil", and whose first class listens to it alone."""
    model = make("small")
    network = model.network
    for weight in network.parameters():
        weight.zero_()
    for tap, letter in enumerate("lio"):  # it reads backwards
        network.convs[0].weight[2, ALPHABET.index(letter), tap] = 1
    network.convs[0].bias[2] = -2
    for conv in network.convs[1:]:
        conv.weight[2, 2] = 1
    network.join.weight[0, 2::6] = network.hidden.weight[0, 0] = network.output.weight[0, 0] = 1
    return model


def test_every_view_finds_a_planted_kernel(planted):
    layer = first_layer.of(planted.network, planted.encoder)
    assert "".join(layer.symbols[i] for i in layer.kernel(2)[-3:].argmax(axis=1)) == "oil"
    assert layer.strength.argmax() == kernels.peaks(planted, "OIL").argmax() == 2
    texts = ["no match", "", "Crude Oil fell", "a soiled coat"]
    top = kernels.TopActivations(planted, texts).top(2)
    assert [(m.text, m.response) for m in top[:2]] == [("a soil", 1), ("ude Oil", 1)]
    assert ablation.favoured(planted, 2, top).argmax() == 0
    assert not ablation.favoured(planted, 3, top).any()
    trace = kernels.trace(planted, 2, TEXT)
    peak = trace.response.argmax()
    assert "".join(trace.names[i] for i in trace.windows[peak]) == " of oil"
    assert trace.terms[peak].tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_the_wall_draws_from_a_stored_layer_alone(planted):
    live = first_layer.of(planted.network, planted.encoder)
    stored = first_layer.FirstLayer(live.weights.copy(), paper_encoder().symbols())
    assert wall(stored).to_json() == wall(live).to_json()
    assert list(wall(stored, order=[4, 2]).data[1].customdata) == [4, 2]


@pytest.mark.parametrize("arch", CONVOLUTIONAL)
def test_the_written_sum_is_the_convolutions_own_output(arch):
    model = make(arch)
    described = model.network.describe_kernels()
    conv, x = described.convs[-1], described.frames(ids_of(model, TEXT))
    own = (conv(x.mT).mT if isinstance(conv, nn.Conv1d) else conv(x))[0, :, -1].numpy()
    response = kernels.trace(model, len(described.widths) - 1, TEXT).response
    response = response[::-1] if model.encoder.backward else response
    np.testing.assert_allclose(response[: len(own)], own, atol=1e-5)


@pytest.mark.parametrize("arch", ["small", "cnn-a", "bytenet", "homework"])
def test_weights_projected_onto_characters_add_up_to_the_response(arch):
    model, text = make(arch), "theprice"
    layer, trace = first_layer.of(model.network, model.encoder), kernels.trace(model, 1, text)
    position = np.flatnonzero((trace.windows >= 0).all(axis=1))[0]
    columns = [layer.symbols.index(text[i]) for i in trace.windows[position]]
    np.testing.assert_allclose(layer.kernel(1)[:, columns].diagonal(), trace.terms[position], 1e-4)


@pytest.mark.parametrize("arch", CONVOLUTIONAL)
def test_looking_inside_leaves_a_shared_model_alone(arch):
    model = make(arch)
    before = model.network(ids_of(model, TEXT))
    last = len(kernels.of(model).widths) - 1
    assert ablation.favoured(model, last, kernels.TopActivations(model, [TEXT]).top(last)).any()
    Network.describe_layers(model.network, ids_of(model, TEXT))
    assert torch.equal(model.network(ids_of(model, TEXT)), before)
    pickle.dumps(model.network)  # a hook left behind could not be pickled


@pytest.mark.parametrize("arch", ALL)
def test_layers_end_in_the_logits_and_count_every_parameter(arch):
    model = make(arch)
    stages = layers.flow(model, TEXT)
    np.testing.assert_allclose(stages[-1].values, model.network(ids_of(model, TEXT)), atol=1e-5)
    assert sum(s.parameters for s in stages) == sum(p.numel() for p in model.network.parameters())
    assert layers.flow(model, "") == []


@pytest.mark.parametrize("arch", [arch for arch in ALL if arch != "bag-of-words"])
def test_a_unit_depends_only_on_the_characters_that_it_lights_up(arch):
    model = make(arch)
    before = layers.flow(model, TEXT)
    for place in (0, 20, len(TEXT) - 1):
        after = layers.flow(model, TEXT[:place] + "z" + TEXT[place + 1 :])
        for old, new in zip(before, after, strict=True):
            sees = (old.spans[:, 0] <= place) & (place < old.spans[:, 1])
            np.testing.assert_allclose(old.values[~sees], new.values[~sees], atol=1e-6)
        assert not np.allclose(before[0].values, after[0].values)


def test_receptive_fields_are_no_wider_than_they_must_be():
    small, dilated, rnn = (list(sizes.values()) for sizes in layers.growth().values())
    assert small == [9, 33, 51, 69, 87, 123]
    assert dilated == [3, 7, 15, 31, 63, 127]
    assert rnn == [1, 25, 50, 75, 100, 125]
    assert [stage.field for stage in layers.flow(make("homework"), TEXT)] == [1, 3, 5, None]


@pytest.mark.parametrize(("arch", "name"), [("bag-of-words", "oil"), ("char-ngrams", " oi")])
def test_the_strongest_vote_is_named(arch, name):
    model = make(arch)
    located = model.encoder.locate(TEXT)
    place = [TEXT[start:end] for start, end in located.spans].index(name)
    model.network.weight[located.ids[place]] = torch.tensor([0, 30, 0])
    assert votes.strongest(model, ["oil fell"])["b"][0] == (name, pytest.approx(20))
    assert votes.has_votes(model) and not votes.has_votes(make("gru"))


@pytest.mark.parametrize("bonus", [1, 2])
def test_the_remark_tells_being_a_letter_from_being_common(bonus):
    rng, letter = np.random.default_rng(0), np.arange(69) < 26
    counts = (np.exp(rng.normal(6, 1, 69)) * np.where(letter, 50, 1)).astype(int)
    weight = counts**0.2 * np.where(letter, bonus, 1) * np.exp(rng.normal(0, 0.05, 69))
    layer = first_layer.FirstLayer(np.tile(weight, (4, 7, 1)), paper_encoder().symbols())
    found = first_layer.remark(layer, paper_encoder(), dict(zip(ALPHABET, counts, strict=True)))
    _, low, high = found.adjusted
    assert found.ratio > 1.8 * bonus and found.correlation > 0.9
    assert 0.85 * bonus < low < bonus < high < 1.15 * bonus
    assert first_layer.remark(layer, paper_encoder(), None).adjusted is None


def test_columns_show_the_reversal_the_blanks_and_the_cut():
    found = frames.columns(paper_encoder(length=4), "Cut a é!")
    assert [found.names[i - FIRST] for i in found.ids[~found.blank, 0]] == ["!", "a"]
    assert found.blank.tolist() == [False, True, True, False]
    assert found.spans[:, 0].tolist() == [7, 6, 5, 4]
    assert encoding_figures.in_braille("Cut a é!", found).count("cc-cut") == 4


@pytest.mark.parametrize(("way", "columns"), [("Bytes", 3), ("Pinyin", len("cha2"))])
def test_one_character_can_take_several_columns(way, columns):
    assert frames.columns(frames.others([TEXT])[way], "茶").spans.tolist() == [[0, 1]] * columns


def test_a_word_column_spans_its_own_word_alone():
    found = frames.columns(Subwords(), "my old bath")
    assert found.spans.tolist() == [[0, 2], [3, 6], [7, 11]]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from(ALL), st.text(max_size=12) | st.sampled_from(["", "  ", "İ🙂", "a" * 3000]))
def test_any_text_can_be_drawn(arch, text):
    model = make(arch)
    found = frames.columns(model.encoder, text)
    ones = encoding_figures.picture(found, model.encoder.backward).data[1]
    assert len(ones.x) == (found.ids >= FIRST).sum()
    assert "<script" not in encoding_figures.in_braille(text + "<script", found)
    if stages := layers.flow(model, text[: layers.MAX_LENGTH]):
        assert layer_figures.flow(stages, text, model.labels, (1, 0)).layout.shapes
    if arch in CONVOLUTIONAL:
        trace = kernels.trace(model, 0, text)
        assert len(trace.response) == len(trace.names)
        assert np.isfinite(kernels.peaks(model, text)).all()


def test_markup_stays_text():
    model = make("cnn-a")
    trace = kernels.trace(model, 0, MARKUP)
    html = [
        kernel_figures.matches(kernels.TopActivations(model, [MARKUP]).top(0)),
        kernel_figures.written_sum(trace, 0),
        layer_figures.lit_text(MARKUP, 0, 20),
    ]
    assert all("&lt;" in piece and "<!--" not in piece and "<b>x" not in piece for piece in html)
    ticks = kernel_figures.classes(model.labels, np.arange(3.0)).layout.yaxis.ticktext
    assert ticks[-1].startswith("&lt;!-- &lt;b&gt;x")


@pytest.fixture
def visit(monkeypatch):
    """Draw a page for a visitor, on a computer with this model and a Small ConvNet."""

    def rows(visitor, model, split="test"):
        if not visitor.teacher:
            raise UserError("Only the teacher can see the rows.")
        return SimpleNamespace(texts=["a secret row", "another secret"])

    def visit(page, model, teacher=True, text=TEXT):
        models = {"small": make("small"), model.name: model}
        monkeypatch.setattr(access, "folders", lambda me: models)
        monkeypatch.setattr(access, "load", lambda me, name: models[name])
        monkeypatch.setattr(access, "models", lambda me: ({n: models[n].card for n in models}, []))
        monkeypatch.setattr(access, "rows", rows)
        app = AppTest.from_file(str(paths.APP_ROOT / "pages" / f"{page}.py"), default_timeout=60)
        app.session_state.visitor = Visitor(
            model=model.name, text=text, revision=1, teacher=teacher
        )
        assert not app.run().exception
        return app

    return visit


def words_on(app):
    return " ".join(element.value for element in [*app.caption, *app.markdown])


@pytest.mark.parametrize("arch", ["cnn-b", "gru", "bag-of-words", "ngram-convnet", "homework"])
@pytest.mark.parametrize("page", ["encoding", "kernels", "layers"])
def test_every_page_shows_every_kind_of_model_or_offers_another(visit, page, arch):
    app = visit(page, make(arch))
    if page == "kernels" and arch not in CONVOLUTIONAL:
        app = app.button[0].click().run()
        assert app.session_state.visitor.model == "small"
    assert app.get("plotly_chart")


@pytest.mark.parametrize("text", ["", "  ", "🙂" * 100_000], ids=["empty", "spaces", "long"])
@pytest.mark.parametrize("page", ["encoding", "kernels", "layers"])
def test_every_page_takes_odd_texts(visit, page, text):
    assert visit(page, make("small"), text=text).get("plotly_chart")


def test_a_recorded_first_layer_gets_its_wall(visit, tmp_path, monkeypatch):
    weights = np.zeros((64, 7, 69), np.float16)
    weights[41, 2, 5] = 1
    monkeypatch.setenv("CHARCNN_HOME", str(tmp_path))
    (tmp_path / "results").mkdir()
    np.save(tmp_path / "results" / "made-up-large.npy", weights)
    app = (
        visit("kernels", make("gru")).selectbox("choice-kernels_run").select("made-up-large").run()
    )
    assert app.header[0].value == "Kernel 41"
    assert len(json.loads(app.get("plotly_chart")[0].proto.spec)["data"][1]["customdata"]) == 64


def test_rows_found_for_the_teacher_are_not_shown_to_a_student(visit):
    model = make("cnn-a")
    assert "2 of its test rows" in words_on(visit("kernels", model))
    student = visit("kernels", model, teacher=False)
    assert "made-up sentences" in words_on(student)
    assert not any("secret" in html.proto.body for html in student.get("html"))


def test_the_remark_uses_the_cards_counts_if_it_has_any(visit):
    model = make("small")
    assert "no character counts" in words_on(visit("kernels", model))
    model.card["character_counts"] = Counter(TEXT)
    assert "no clear difference" in words_on(visit("kernels", model))  # its weights are random
