"""Fitting a handful of numbers, such as temperatures or the weights of a blend."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor


def minimise(loss: Callable[[Tensor], Tensor], size: int) -> Tensor:
    """L-BFGS from zeros. SciPy's, since torch's spends a second on importing its compiler."""

    def loss_and_grad(values: np.ndarray) -> tuple[float, np.ndarray]:
        x = torch.tensor(values, requires_grad=True)
        with torch.enable_grad():
            total = loss(x)
        return total.item(), torch.autograd.grad(total, x)[0].numpy()

    best = minimize(loss_and_grad, np.zeros(size), jac=True, method="L-BFGS-B", tol=1e-7)
    return torch.from_numpy(best.x)
