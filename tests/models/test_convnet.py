"""The ConvNet that skips its padding must be the paper's network, to the last gradient."""

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from charcnn.errors import UserError
from charcnn.models import presets
from charcnn.models.plain import plain_copy, plain_input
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


def close(a, b):
    torch.testing.assert_close(a, b, rtol=1e-3, atol=1e-4 * max(b.abs().max().item(), 1))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(123, 420), st.lists(st.integers(0, 450), min_size=1, max_size=3))
@example(1014, [0])
@example(1014, [60, 1013, 1015])
@example(123, [1, 123])
def test_logits_and_gradients_equal_the_padded_network(length, sizes):
    network, ids = random_network(length), random_ids(length, sizes)
    plain = plain_copy(network)
    x, padded = network.embed(ids).requires_grad_(), plain_input(network, ids).requires_grad_()
    ours, theirs = network.head(network.stem(x), ids > 0), plain(padded)
    close(ours, theirs)

    looked_up = network(ids)  # the same, with layer 1 as a table
    close(looked_up, theirs)

    (ours.sum() / 2 + looked_up.sum() / 2).backward()
    theirs.sum().backward()
    close(2 * x.grad * x, (padded.grad * padded).transpose(1, 2)[:, : x.shape[1]])
    for weight in network.parameters():  # move the gradients into the plain layout
        weight.data = weight.grad
    for gradient, weight in zip(plain_copy(network).parameters(), plain.parameters(), strict=True):
        close(gradient, weight.grad)


def test_a_frozen_network_answers_alike_each_time():
    network = random_network(1014)
    batches = [random_ids(1014, [size]) for size in (5, 300, 5, 1014, 300)]
    before = [network(ids) for ids in batches]
    network.freeze()
    for ids, expected in zip(batches, before, strict=True):
        close(network(ids), expected)


@pytest.mark.parametrize("done", [0.1, 0.9])
def test_folding_the_quick_start_leaves_the_papers_network(done):
    network, ids = random_network(300), random_ids(300, [40, 300])
    names = set(network.state_dict())
    network.quick_start()
    network.on_step(done)
    before = network(ids)
    network.settle()
    assert set(network.state_dict()) == names
    close(plain_copy(network)(plain_input(network, ids)), before)


@pytest.mark.parametrize(
    ("arch", "filters", "hidden"), [("small", 256, 1024), ("large", 1024, 2048)]
)
def test_shapes_are_those_of_tables_1_and_2(arch, filters, hidden):
    with torch.device("meta"):
        plain = plain_copy(presets.build(arch, {}, paper_encoder(), 4))
    shapes = [tuple(weight.shape) for weight in plain.parameters() if weight.dim() > 1]
    assert shapes == [
        (filters, 69, 7),
        (filters, filters, 7),
        *[(filters, filters, 3)] * 4,
        (hidden, filters * (1014 - 96) // 27),
        (hidden, hidden),
        (4, hidden),
    ]
    assert [layer.p for layer in plain if isinstance(layer, torch.nn.Dropout)] == [0.5, 0.5]


def test_too_short_an_input_is_refused():
    with pytest.raises(UserError, match="at least 123"):
        presets.build("small", TINY, paper_encoder(122), 2)
