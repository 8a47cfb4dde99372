"""Each shortcut must give the answer of the long way round."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from charcnn import saliency
from charcnn.models import presets
from charcnn.models.convnet import ConvNet
from charcnn.models.fast import sparse
from charcnn.models.fast.patches import Patches
from charcnn.models.fast.rnn import GRU
from charcnn.models.network import Network, unpadded
from charcnn.text.encoders import ALPHABET, FIRST, Bytes, paper_encoder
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


def random_network(arch, options, encoder=None):
    torch.manual_seed(0)
    encoder = encoder or (NGRAMS if "ngram" in arch else LETTERS)
    network = presets.build(arch, options, encoder, 3)
    for name, weight in network.named_parameters():
        if "bias" in name:  # or the padding would be all zeros
            weight.data += 0.2 * torch.randn_like(weight)
        elif arch == "small":  # or its nine layers would let little of the text through
            weight.data *= 3
    return network.freeze(), encoder


def random_text(size):
    return "".join(np.random.default_rng(size).choice(list("abcdefgh  é"), size))


def plain(network, x):
    """The logits of embedded texts, with no shortcut."""
    if isinstance(network, ConvNet):
        return ConvNet.head(network, x, unpadded(x))
    return network.head(network.stem(x), unpadded(x))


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
    close(network.patched(copies), plain(network, copies.whole()))
    close(network.patched(copies), Network.patched(network, copies))


@pytest.mark.parametrize(
    ("arch", "options", "encoder"),
    [
        (*NETWORKS[0], LETTERS),
        (*NETWORKS[2], Bytes(tuple(map(chr, range(256))))),
        (*NETWORKS[8], NGRAMS),
        (*NETWORKS[10], NGRAMS),
    ],
)
@pytest.mark.parametrize("probes", [1024, 7])
def test_occlusion_blanks_every_id_that_covers_a_character(
    monkeypatch, arch, options, encoder, probes
):
    monkeypatch.setattr(saliency, "MAX_PROBES", probes)
    network, _ = random_network(arch, options, encoder)
    text = " ".join(f"é{random_text(50)}a".split())  # a run of spaces would be one character
    located, question = encoder.locate(text), saliency.Question(0, [1, 2])
    scores = located.spread(saliency.attribute(network, located, question, "occlusion").scores)

    x, (starts, ends) = network.embed(torch.tensor(located.ids)[None]), located.spans.T
    seen = np.flatnonzero(located.spread(located.ids >= FIRST))
    size = -(-len(seen) // probes)
    for characters in np.split(seen, range(size, len(seen), size)):
        covering = np.any([(starts <= i) & (i < ends) for i in characters], axis=0)
        blanked = x * torch.from_numpy(~covering)[:, None]
        before, after = question.answer(plain(network, torch.cat([x, blanked]))).tolist()
        assert scores[characters].sum() == pytest.approx(before - after, abs=1e-4)
    assert np.abs(scores).max() > 0.001
    assert not np.delete(scores, seen).any()


def test_cnn_b_may_pool_each_width_before_joining_them():
    network, encoder = random_network(*NETWORKS[3])
    ids = torch.from_numpy(encoder.encode([random_text(40)]))
    x, mask = network.embed(ids), (ids > 0).unsqueeze(2)
    close(network.read(x, mask), network.frames(x, mask).amax(dim=1))


@pytest.mark.parametrize("skip_zeros", [False, True])
@pytest.mark.parametrize("share", [0, 0.1])
def test_a_sparse_convolution_is_the_dense_one(monkeypatch, share, skip_zeros):
    monkeypatch.setattr(sparse, "pays", lambda *_: skip_zeros)
    monkeypatch.setattr(sparse, "CACHED", 2500)  # two texts at a time
    torch.manual_seed(0)
    weight, before = torch.randn(9, 12, 7), (torch.rand(5, 19, 12) - 1 + share).requires_grad_()
    ours = sparse.conv(before.relu(), sparse.by_input(weight))
    dense = F.conv1d(before.relu().mT, weight).mT
    close(ours, dense)
    grad_output = torch.randn_like(dense)
    close(*(torch.autograd.grad(y, before, grad_output)[0] for y in (ours, dense)))


def test_zeros_are_skipped_only_where_that_pays():
    weight, x = torch.randn(8, 50), torch.eye(50)
    assert sparse.pays(x, sparse.by_input(weight))
    assert not sparse.pays(x + 1, sparse.by_input(weight))
    assert not sparse.pays(x, weight)
    assert not sparse.pays(x, sparse.by_input(weight).requires_grad_())


def test_the_lookup_learns_in_bfloat16_as_a_convolution_does_in_float32():
    torch.manual_seed(0)
    weight, ids = torch.randn(16, 40, 7, requires_grad=True), torch.randint(40, (20, 206))
    with torch.autocast("cpu"):
        ours = sparse.one_hot_conv(ids - 2, weight)
    dense = F.conv1d(F.one_hot(ids, 42)[..., 2:].float().mT, weight).mT
    grad_output = torch.randn_like(dense)
    grads = [torch.autograd.grad(y, weight, grad_output.to(y.dtype)) for y in (ours, dense)]
    assert ours.dtype == torch.bfloat16
    torch.testing.assert_close(*grads, rtol=0.02, atol=0.3)


def test_weighted_rows_leaves_the_unused_ones_out_of_the_gradient():
    torch.manual_seed(0)
    table, rows = torch.randn(9, 3, requires_grad=True), torch.tensor([[1, 2, 2], [4, 5, 6]])
    weights = torch.tensor([[0, 2.0, 3], [0, 0, 0]])
    ours = sparse.weighted_rows(table, rows, weights)
    dense = (table[rows] * weights.unsqueeze(2)).sum(dim=1)
    close(ours, dense)
    grad, dense_grad = (torch.autograd.grad(y.square().sum(), table)[0] for y in (ours, dense))
    close(grad.to_dense(), dense_grad)
    assert grad.coalesce().indices().tolist() == [[2]]


@pytest.mark.parametrize("shape", [(1, 1, 5), (3, 17, 5)])
def test_the_gru_has_pytorchs_states_and_gradients(shape):
    torch.manual_seed(0)
    ours, stock = (cell(5, 6, batch_first=True) for cell in (GRU, torch.nn.GRU))
    stock.load_state_dict(ours.state_dict())
    x, grad_output = torch.randn(shape, requires_grad=True), torch.randn(*shape[:2], 6)
    results = []
    for cell in (ours, stock):
        states, last = cell(x)
        results.append(
            [states, last, *torch.autograd.grad(states, [x, *cell.parameters()], grad_output)]
        )
    for a, b in zip(*results, strict=True):
        close(a, b)
