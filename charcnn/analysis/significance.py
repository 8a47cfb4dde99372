"""Is one model really better than another, or only luckier on these rows?"""

import math
from typing import Any

import numpy as np


def compare(right_a: np.ndarray, right_b: np.ndarray) -> dict[str, Any]:
    """Both tests, from whether each model got each of the same rows right."""
    rows = len(right_a)
    only_a, only_b = int((right_a & ~right_b).sum()), int((right_b & ~right_a).sum())
    z, p = two_proportions(int(right_a.sum()), int(right_b.sum()), rows)
    return {
        "rows": rows,
        "accuracy": [float(right_a.mean()), float(right_b.mean())],
        "z_test": {"z": z, "p": p},
        "mcnemar": {"only_first": only_a, "only_second": only_b, "p": mcnemar(only_a, only_b)},
    }


def two_proportions(hits_a: int, hits_b: int, rows: int) -> tuple[float, float]:
    """The second paper's pooled z-test: z and its two-sided p. It ignores that rows are paired."""
    pooled = (hits_a + hits_b) / (2 * rows)
    spread = math.sqrt(2 * pooled * (1 - pooled) / rows)
    z = (hits_a - hits_b) / rows / spread if spread else 0.0
    return z, math.erfc(abs(z) / math.sqrt(2))


def mcnemar(only_a: int, only_b: int) -> float:
    """The exact two-sided p: could the rows that just one model gets right be a fair coin's?"""
    from scipy.special import bdtr

    return min(2 * float(bdtr(min(only_a, only_b), only_a + only_b, 0.5)), 1.0)
