import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from charcnn.errors import UserError
from charcnn.models.bytenet import MultiplicativeUnit
from charcnn.models.presets import PRESETS, build
from charcnn.text.encoders import Encoder
from charcnn.training.recipes import recipe_for

ARCHS = ("cnn-a", "cnn-b", "bytenet", "gru", "lstm")
ENCODER = Encoder(tuple("abc "))


def network(arch, **options):
    torch.manual_seed(0)
    made = build(arch, options, ENCODER, 3).freeze()
    for name, weight in made.named_parameters():
        if "bias" in name:  # with zero biases, padding that leaked in would go unnoticed
            weight.normal_(std=0.5)
    return made


def logits(network, *texts):
    return network(torch.from_numpy(ENCODER.encode(texts)))


@pytest.mark.parametrize("arch", ARCHS)
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(data=st.data(), text=st.text("abc ?", max_size=12))
def test_padding_changes_nothing_anywhere_in_the_grid(arch, data, text):
    options = {name: data.draw(st.sampled_from(v)) for name, v in PRESETS[arch].grid.items()}
    made = network(arch, **options | {name: 8 for name in ("filters", "hidden") if name in options})
    assert torch.allclose(logits(made, text)[0], logits(made, text, "cab" * 20)[0], atol=1e-5)


@pytest.mark.parametrize("arch", ARCHS)
def test_the_papers_sizes_and_recipe(arch):
    made = network(arch)
    assert [layer.out_features for layer in made.hidden] == [256, 256]
    assert made.embedding.embedding_dim == 64
    assert network(arch, embedding=512).embedding.embedding_dim == 512
    paper = recipe_for(arch, "paper", None, 1000)
    assert (paper.optimiser, paper.learning_rate, paper.betas) == ("adam", 1e-4, (0.85, 0.997))
    assert (paper.epochs, paper.window, paper.schedule) == (200, 3, "constant")


@pytest.mark.parametrize("readout", ["last", "max"])
@pytest.mark.parametrize(("arch", "cell"), [("gru", nn.GRU), ("lstm", nn.LSTM)])
def test_an_rnn_equals_pytorchs_own_stacked_bidirectional_one(arch, cell, readout):
    made = network(arch, hidden=5, layers=2, bidirectional=True, readout=readout)
    stock = cell(64, 5, num_layers=2, bidirectional=True, batch_first=True)
    stock.load_state_dict(
        {
            name.replace("l0", f"l{i}{suffix}"): weight
            for suffix, layers in (("", made.forwards), ("_reverse", made.backwards))
            for i, layer in enumerate(layers)
            for name, weight in layer.state_dict().items()
        }
    )
    ids = torch.from_numpy(ENCODER.encode(["abc a", "cabbac cab"]))
    x = made.embed(ids)
    states = stock(x[:1, :5])[0][0]
    wanted = states.amax(0) if readout == "max" else torch.cat([states[-1, :5], states[0, 5:]])
    assert torch.allclose(made.read(x, (ids > 0).unsqueeze(2))[0], wanted, atol=1e-6)


def test_dilation_doubles():
    assert [conv.dilation for conv in network("cnn-a", layers=4).convs] == [1, 2, 4, 8]
    for block in network("bytenet", layers=5).blocks:
        assert [unit.gates.dilation for unit in block.units] == [1, 2, 4, 8, 16]


def test_the_multiplicative_unit():
    unit, h = MultiplicativeUnit(1, width=1, dilation=1), torch.tensor(0.7)
    unit.gates.weight.data = torch.tensor([1.0, 2, 3]).view(3, 1, 1)
    unit.update.weight.data.fill_(4)
    g1, g2, g3 = (torch.sigmoid(weight * h + 1) for weight in (1, 2, 3))
    assert torch.allclose(unit(h.view(1, 1, 1)), g1 * torch.tanh(g2 * h + g3 * torch.tanh(4 * h)))


@pytest.mark.parametrize(
    ("arch", "options", "message"),
    [
        ("cnn-a", {"layers": 40}, "at most 8"),
        ("cnn-a", {"width": 0}, "at least 1"),
        ("cnn-b", {"widest": 1}, "at least 2"),
        ("bytenet", {"filters": 10**9}, "at most 1024"),
        ("gru", {"readout": "mean"}, "last, max"),
        ("lstm", {"bidirectional": 1}, "a value like False"),
    ],
)
def test_bad_options_are_refused(arch, options, message):
    with pytest.raises(UserError, match=message):
        network(arch, **options)


@pytest.mark.parametrize("arch", ARCHS)
def test_the_papers_recipe_lowers_the_loss(train, arch):
    history = train(arch, recipe="paper", epochs=3).card["training"]["history"]
    assert history[-1]["loss"] < history[0]["loss"]
