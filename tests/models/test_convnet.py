"""The ConvNet that skips its padding must be the paper's network, to the last gradient."""

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

import charcnn
from benchmarks.plain import plain_copy, plain_input
from charcnn.errors import UserError
from charcnn.models import presets
from charcnn.models.convnet import ConvNet
from charcnn.models.fast import sparse
from charcnn.text.encoders import ALPHABET, paper_encoder

TINY = {"filters": 6, "hidden": 8}


def random_network(length, seed=0):
    torch.manual_seed(seed)
    network = presets.build("small", TINY, paper_encoder(length), 3)
    for weight in network.parameters():  # biases too, or the padding would be all zeros
        torch.nn.init.normal_(weight, mean=0.05, std=0.3)
    return network.eval()


def random_ids(length, sizes):
    rng = np.random.default_rng(sizes)
    texts = ["".join(rng.choice(list(ALPHABET + "   é"), size)) for size in sizes]
    return torch.from_numpy(paper_encoder(length).encode(texts))


def plain(network, ids):
    """The definition, on the very same layers."""
    return ConvNet.head(network, network.embed(ids), ids > 0)


def close(a, b):
    torch.testing.assert_close(a, b, rtol=1e-3, atol=1e-4 * max(b.abs().max().item(), 1))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(123, 420), st.lists(st.integers(0, 450), min_size=1, max_size=3))
@example(1014, [0])
@example(1014, [60, 1013, 1015])
@example(123, [1, 123])
def test_logits_and_gradients_equal_the_padded_network(length, sizes):
    network, ids = random_network(length), random_ids(length, sizes)
    x, mask, weights = network.embed(ids).requires_grad_(), ids > 0, list(network.parameters())
    expected = ConvNet.head(network, x, mask)
    grad_output = torch.randn_like(expected)
    grad_x, *grads = torch.autograd.grad(expected, [x, *weights], grad_output)

    convolved, looked_up = network.head(network.stem(x), mask), network(ids)  # layer 1, two ways
    close(torch.autograd.grad(convolved, x, grad_output, retain_graph=True)[0] * x, grad_x * x)
    for logits in (convolved, looked_up):
        close(logits, expected)
        for ours, grad in zip(
            torch.autograd.grad(logits, weights, grad_output), grads, strict=True
        ):
            close(ours, grad)


@pytest.mark.parametrize("skip_zeros", [False, True])
def test_a_frozen_network_has_the_same_logits_and_saliency(monkeypatch, skip_zeros):
    monkeypatch.setattr(sparse, "pays", lambda x, _: skip_zeros and x.numel())
    network = random_network(1014).freeze()
    for sizes in ([5], [40, 300], [1014]):
        ids = random_ids(1014, sizes)
        x = network.embed(ids).requires_grad_()
        ours, expected = network.head(network.stem(x), ids > 0), ConvNet.head(network, x, ids > 0)
        close(ours, expected)
        close(network(ids), expected)
        grad, expected_grad = (torch.autograd.grad(y[:, 0].sum(), x)[0] for y in (ours, expected))
        assert (expected_grad * x).any()
        close(grad * x, expected_grad * x)


def test_the_definition_runs_by_itself_and_so_does_the_benchmarks_baseline():
    network, ids = random_network(300).freeze(), random_ids(300, [40, 300])
    alone = ConvNet(ConvNet.Options(**TINY), paper_encoder(300), 3).eval()
    alone.load_state_dict(dict(network.named_parameters()))
    close(alone(ids), network(ids))
    close(plain_copy(network)(plain_input(network, ids)), network(ids))


def test_zeroing_the_first_layer_of_the_bundled_model_changes_its_answer():
    model, text = charcnn.load("ag-news-small"), ["Champions win the cup final"]
    assert model.predict_proba(text).max() > 0.9
    model.network.convs[0].weight.data.zero_()
    assert model.predict_proba(text).max() < 0.4


@pytest.mark.parametrize("done", [0.1, 0.9])
def test_folding_the_quick_start_leaves_the_papers_network(done):
    network, ids = random_network(300), random_ids(300, [40, 300])
    names = set(network.state_dict())
    network.quick_start()
    network.on_step(done)
    before = network(ids)
    network.settle()
    assert set(network.state_dict()) == names
    close(plain(network, ids), before)


@pytest.mark.parametrize(
    ("arch", "filters", "hidden"), [("small", 256, 1024), ("large", 1024, 2048)]
)
def test_shapes_are_those_of_tables_1_and_2(arch, filters, hidden):
    with torch.device("meta"):
        network = presets.build(arch, {}, paper_encoder(), 4)
    shapes = [tuple(weight.shape) for weight in network.parameters() if weight.dim() > 1]
    assert shapes == [
        (filters, 69, 7),
        (filters, filters, 7),
        *[(filters, filters, 3)] * 4,
        (hidden, filters * (1014 - 96) // 27),
        (hidden, hidden),
        (4, hidden),
    ]
    assert [pool.kernel_size for pool in network.pools] == [3, 3, 1, 1, 1, 3]
    assert network.dropout.p == 0.5


def test_too_short_an_input_is_refused():
    with pytest.raises(UserError, match="at least 123"):
        presets.build("small", TINY, paper_encoder(122), 2)
