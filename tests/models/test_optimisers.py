import pytest
import torch

from charcnn.models import presets
from charcnn.text.encoders import paper_encoder
from charcnn.text.ngrams import Ngrams
from charcnn.training.optimisers import Muon, RowAdagrad, optimisers_for, orthogonalise
from charcnn.training.recipes import Recipe


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_newton_schulz_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    u, _, v = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    values = u.T @ orthogonalise(u * torch.logspace(0, 1.5, 6) @ v) @ v.T
    assert ((values.diag() > 0.65) & (values.diag() < 1.25)).all()
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-3, rtol=0)


def test_muon_takes_the_steps_of_pytorchs_own():
    start = torch.nn.functional.normalize(torch.randn(8, 24), dim=1)  # rows of length 1
    kernels, matrix = start.view(8, 6, 4).clone(), start.clone()
    ours = Muon([kernels], learning_rate=0.1, weight_decay=0.5, dtype=torch.float32)
    stock = torch.optim.Muon([matrix], lr=0.1, weight_decay=0.5, momentum=0.9)
    for grad in torch.randn(4, 8, 24):
        kernels.grad, matrix.grad = grad.view(8, 6, 4), grad.clone()
        ours.step()
        stock.step()
    assert (matrix - start).abs().max() > 0.1
    torch.testing.assert_close(kernels.flatten(1), matrix, atol=0.003, rtol=0)  # it uses bfloat16


def test_row_adagrad_is_adagrad_with_one_step_size_a_row():
    table = torch.randn(6, 3)
    expected, squares = table.clone(), torch.zeros(6)
    optimiser = RowAdagrad([{"params": [table], "lr": 0.5}], {})
    for rows in ([1, 4, 1], [4, 2]):  # row 1 recurs in a batch, and row 4 between batches
        grads = torch.randn(len(rows), 3)
        for row, grad in zip(rows, grads, strict=True):
            squares[row] += grad.square().mean()
        for row, grad in zip(rows, grads, strict=True):
            expected[row] -= 0.5 * grad / squares[row].sqrt()
        table.grad = torch.sparse_coo_tensor([rows], grads, table.shape, check_invariants=True)
        optimiser.step()
    torch.testing.assert_close(table, expected)


@pytest.mark.parametrize(
    ("arch", "kinds"),
    [
        ("small", {"AdamW": 12, "Muon": 6}),
        ("gru", {"AdamW": 9, "Muon": 2}),
        ("ngram-convnet", {"AdamW": 4, "Muon": 1, "RowAdagrad": 2}),
    ],
)
def test_the_optimisers_cover_every_weight_once(arch, kinds):
    encoder = Ngrams(buckets=99) if arch == "ngram-convnet" else paper_encoder(123)
    network = presets.build(arch, {}, encoder, 2)
    covered = {
        type(optimiser).__name__: [
            id(w) for group in optimiser.param_groups for w in group["params"]
        ]
        for optimiser in optimisers_for(network, Recipe(), torch.float32)
    }
    assert {name: len(weights) for name, weights in covered.items()} == kinds
    assert sorted(sum(covered.values(), [])) == sorted(map(id, network.parameters()))
