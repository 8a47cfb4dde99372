"""Each shortcut must give the answer of the long way round."""

import numpy as np
import pytest
import torch
from captum.attr import FeatureAblation
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn import saliency
from charcnn.models import presets, sparse, sparse_conv
from charcnn.models.conv import Conv
from charcnn.models.gru import GRU
from charcnn.models.network import Network, unpadded
from charcnn.models.patches import Patches
from charcnn.models.plain import plain_copy, plain_input
from charcnn.text.encoders import ALPHABET, FIRST, paper_encoder
from charcnn.text.ngrams import Ngrams

LETTERS, NGRAMS = (
    paper_encoder(330),
    Ngrams(tuple(ALPHABET + " "), 330, orders=(1, 2, 4), buckets=99),
)
NETWORKS = [
    ("small", {"filters": 8, "hidden": 8}),
    ("cnn-a", {"filters": 8, "layers": 3, "norm": True}),
    ("cnn-b", {"filters": 4}),
    ("cnn-b", {"filters": 4, "layers": 3}),
    ("bytenet", {"filters": 8}),
    ("gru", {"hidden": 8}),
    ("gru", {"hidden": 8, "readout": "last"}),
    ("lstm", {"hidden": 8}),
    ("ngram-convnet", {"filters": 8}),
    ("ngram-convnet", {"convolution": False}),
    ("char-ngrams", {}),
]


def random_network(arch, options):
    torch.manual_seed(0)
    encoder = NGRAMS if "ngram" in arch else LETTERS
    network = presets.build(arch, options, encoder, 3)
    for name, weight in network.named_parameters():
        if "bias" in name:  # or the padding would be all zeros
            weight.data += 0.2 * torch.randn_like(weight)
        elif arch == "small":  # or its nine layers would let little of the text through
            weight.data *= 2
    return network.freeze(), encoder


def random_text(size):
    return "".join(np.random.default_rng(size).choice(list("abcdefgh  é"), size))


def close(a, b):
    torch.testing.assert_close(a, b, rtol=1e-4, atol=1e-5 * max(b.abs().max().item(), 1))


@pytest.mark.parametrize(("arch", "options"), NETWORKS)
@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(1, 60) | st.integers(200, 340), st.integers(1, 20))
def test_patched_copies_get_the_logits_of_whole_ones(arch, options, size, width):
    network, encoder = random_network(arch, options)
    x = network.embed(torch.from_numpy(encoder.encode([random_text(size)])))[0]
    width = min(width, len(x))
    starts = torch.linspace(0, len(x) - width, 23).round().long()
    copies = Patches(x, starts, 3 * torch.randn(len(starts), width, x.shape[1]))
    close(network.patched(copies), Network.patched(network, copies))


@pytest.mark.parametrize(("arch", "options"), [NETWORKS[0], NETWORKS[8]])
@pytest.mark.parametrize("probes", [1024, 7])
def test_occlusion_is_what_blanking_each_whole_text_gives(monkeypatch, arch, options, probes):
    monkeypatch.setattr(saliency, "MAX_PROBES", probes)
    network, encoder = random_network(arch, options)
    located, question = encoder.locate("é" + random_text(50)), saliency.Question(0, [1, 2])
    known = located.ids >= FIRST
    group = np.unique(located.spans[known, 0], return_inverse=True)[1]
    group //= group.max() // probes + 1
    groups = torch.zeros(1, len(known), 1, dtype=torch.long)
    groups[0, known, 0] = torch.from_numpy(group)

    ablation = FeatureAblation(
        lambda x: question.answer(network.head(network.stem(x), unpadded(x)))
    )
    x = network.embed(torch.tensor(located.ids)[None])
    drops = ablation.attribute(x, feature_mask=groups)[0, known, 0].numpy()
    scores = saliency.attribute(network, located, question, "occlusion").scores
    assert np.abs(drops).max() > 0.01
    np.testing.assert_allclose(scores[known] * np.bincount(group)[group], drops, atol=1e-4)


@pytest.mark.parametrize("learning", [False, True])
@pytest.mark.parametrize("share", [0, 0.1])
def test_a_sparse_convolution_is_the_dense_one(monkeypatch, share, learning):
    monkeypatch.setattr(sparse, "pays", lambda *_: True)
    monkeypatch.setattr(sparse_conv, "CACHED", 2500)  # two texts at a time
    torch.manual_seed(0)
    conv = Conv(12, 9, 7).requires_grad_(learning)
    before = (torch.rand(5, 19, 12) - 1 + share).requires_grad_()
    ours, dense = sparse_conv.after_relu(conv, before.relu()), conv(before.relu(), bias=False)
    close(ours, dense)
    slopes = torch.randn_like(dense)
    wanted = [before, conv.weight] if learning else [before]
    for a, b in zip(*(torch.autograd.grad(y, wanted, slopes) for y in (ours, dense)), strict=True):
        close(a, b)


def test_a_frozen_network_has_the_plain_ones_gradients():
    network, encoder = random_network(*NETWORKS[0])
    ids = torch.from_numpy(encoder.encode([random_text(40)]))
    x, padded = network.embed(ids).requires_grad_(), plain_input(network, ids).requires_grad_()
    network.head(network.stem(x), ids > 0)[0, 0].backward()
    plain_copy(network)(padded)[0, 0].backward()
    assert x.grad.abs().max() > 0.01
    close(x.grad * x, (padded.grad * padded).mT[:, :40])


def test_weights_changed_after_freezing_are_noticed():
    network, encoder = random_network(*NETWORKS[0])
    ids = torch.from_numpy(encoder.encode([random_text(40)]))
    with torch.inference_mode():
        network(ids)
    for weight in network.parameters():
        weight *= 1.5
    close(network(ids), plain_copy(network)(plain_input(network, ids)))


def test_the_table_learns_in_bfloat16_as_it_does_in_float32():
    torch.manual_seed(0)
    table, rows = torch.randn(300, 16), torch.randint(290, (4000, 7))
    slopes, ours = torch.randn(4000, 16), table.bfloat16().requires_grad_()
    sparse.AddRows.apply(ours, rows).backward(slopes.bfloat16())
    table.requires_grad_()[rows].sum(dim=1).backward(slopes)
    torch.testing.assert_close(ours.grad.float(), table.grad, rtol=0.02, atol=0.3)


@pytest.mark.parametrize("shape", [(1, 1, 5), (3, 17, 5)])
def test_the_gru_has_pytorchs_states_and_gradients(shape):
    torch.manual_seed(0)
    ours, stock = (cell(5, 6, batch_first=True) for cell in (GRU, torch.nn.GRU))
    stock.load_state_dict(ours.state_dict())
    x, slopes = torch.randn(shape, requires_grad=True), torch.randn(*shape[:2], 6)
    found = []
    for cell in (ours, stock):
        states, last = cell(x)
        found.append([states, last, *torch.autograd.grad(states, [x, *cell.parameters()], slopes)])
    for a, b in zip(*found, strict=True):
        close(a, b)
