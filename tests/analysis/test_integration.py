import pytest
import torch

from charcnn.saliency import MAX_STEPS, TOLERANCE, integrate

END = torch.tensor([[[1.0], [2.0]]])


def test_a_product_is_shared_evenly_between_its_factors():
    grad, error, _ = integrate(lambda x: x.flatten(1).prod(dim=1), END, batch_size=64)
    assert (grad * END).flatten().tolist() == pytest.approx([1, 1])
    assert error < 1e-5


def test_steps_go_where_the_answer_moves():
    def cliff(x):
        return (x[:, 0, 0] - 0.9).mul(200).clamp(0, 1)

    grad, error, steps = integrate(cliff, END, batch_size=4)
    assert error < TOLERANCE
    assert steps < MAX_STEPS
    assert (grad * END).flatten().tolist() == pytest.approx([1, 0], abs=TOLERANCE)


def test_a_jump_that_has_no_gradient_ends_at_the_cap_with_its_true_error():
    _, error, steps = integrate(lambda x: (x[:, 0, 0] - 0.3).sign(), END, batch_size=64)
    assert MAX_STEPS - 4 < steps <= MAX_STEPS
    assert error == pytest.approx(1)
