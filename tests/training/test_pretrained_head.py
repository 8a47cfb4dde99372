import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from charcnn.training.pretrained import logistic, stacking


def test_the_solver_finds_what_scikit_learn_does():
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(80, 6)), rng.integers(3, size=80), rng.integers(3, size=80)
    halves = torch.tensor(x).float().chunk(2, dim=1)
    blocks = [logistic.Block(h.matmul, h.T.matmul, torch.ones(3, 1), torch.clone) for h in halves]
    ours = logistic.fit(blocks, torch.tensor(y), torch.tensor(weights).float(), 3)
    theirs = LogisticRegression(fit_intercept=False, tol=1e-8).fit(x, y, weights)
    assert np.allclose(torch.cat(ours).T, theirs.coef_, atol=0.01)


def test_stacking_turns_down_a_reader_that_guesses():
    random = torch.Generator().manual_seed(0)
    classes, logits = torch.arange(600) % 3, torch.randn(600, 3, 3, generator=random)
    logits[torch.arange(600), classes, 0] += 2
    learnt, _, features = stacking.fit(logits, classes, torch.ones(600)).weights
    assert features < learnt / 5


def test_too_few_rows_for_a_covariance_mix_no_classes():
    logits = torch.randn(10, 30, 3, generator=torch.Generator().manual_seed(0))
    logits[range(10), range(10)] += 3
    blend = stacking.fit(logits, torch.arange(10), torch.ones(10))
    torch.testing.assert_close(blend.mixing, torch.eye(30), atol=1e-4, rtol=0)
