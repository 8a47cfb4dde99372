"""The first layer's kernels as weights on characters: Zhang and LeCun's Figure 3."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from charcnn.models.network import Network
from charcnn.text.encoders import FIRST, Encoder

MAX_SYMBOLS = 69  # a learnt vocabulary lists its commonest first, and a picture has room for these


@dataclass(frozen=True)
class FirstLayer:
    weights: np.ndarray  # (kernels, width, symbols) in reading order; NaN past a narrow kernel
    symbols: list[str]

    @cached_property
    def strength(self) -> np.ndarray:
        """Each kernel's root mean square weight."""
        return np.sqrt(np.nanmean(self.weights**2, axis=(1, 2)))

    @cached_property
    def limit(self) -> float:
        """The end of the scale. A few outliers would otherwise leave all the rest grey."""
        return float(np.nanquantile(np.abs(self.weights), 0.995)) or 1.0

    def kernel(self, index: int) -> np.ndarray:
        """One kernel's weights, (its own width, symbols)."""
        return self.weights[index][~np.isnan(self.weights[index, :, 0])]

    @cached_property
    def by_likeness(self) -> np.ndarray:
        """An order of the kernels in which neighbours look alike."""
        from scipy.cluster.hierarchy import leaves_list, linkage

        rows = np.nan_to_num(self.weights).reshape(len(self.weights), -1)
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)
        return leaves_list(linkage(rows, "ward")) if len(rows) > 1 else np.arange(1)


@torch.no_grad()
def of(network: Network, encoder: Encoder) -> FirstLayer | None:
    """None if there are no kernels, or if they do not read one character at each position."""
    kernels = network.describe_kernels()
    if kernels is None or encoder.kind not in ("characters", "bytes"):
        return None
    symbols = encoder.symbols()[:MAX_SYMBOLS]
    ids = FIRST + torch.arange(len(symbols), device=kernels.weight.device)
    # A kernel is linear, so its weight on a character is its product with that one's embedding.
    weights = (kernels.weight @ kernels.frames(ids[None])[0].T).float().cpu().numpy()
    weights[np.arange(weights.shape[1]) >= np.array(kernels.widths)[:, None]] = np.nan
    return FirstLayer(weights[:, ::-1] if encoder.backward else weights, symbols)


@dataclass(frozen=True)
class Remark:
    """The paper remarks that letters get more weight. But letters are also commoner."""

    symbols: list[str]
    letter: np.ndarray  # for each symbol, whether it is one
    weight: np.ndarray  # its root mean square weight over all kernels
    counts: np.ndarray | None  # how often it occurs in the training text

    @property
    def ratio(self) -> float:
        """The mean weight of letters over that of the other characters."""
        return float(self.weight[self.letter].mean() / self.weight[~self.letter].mean())

    @property
    def correlation(self) -> float | None:
        """Spearman's, between a character's weight and its count."""
        from scipy.stats import spearmanr

        if self.counts is None or np.ptp(self.counts) == 0 or np.ptp(self.weight) == 0:
            return None
        return float(spearmanr(self.weight, self.counts).statistic)

    @property
    def adjusted(self) -> tuple[float, float, float] | None:
        """`ratio` between characters that are equally common, and its 95% interval.

        This is the least-squares fit of log weight to log count and to being a letter. It leaves
        out characters far rarer than any letter, whose steep fall would tilt the line.
        """
        from scipy.stats import t

        if self.counts is None:
            return None
        x = np.stack([self.letter, np.log1p(self.counts), np.ones(len(self.letter))], axis=1)
        near = self.counts >= self.counts[self.letter].min() / 10
        x = x[near]
        fit, squares, *_ = np.linalg.lstsq(x, np.log(self.weight[near]))
        if not len(squares):  # too few characters, or counts that say no more than `letter` does
            return None
        freedom = len(x) - 3
        margin = t.ppf(0.975, freedom) * np.sqrt(
            squares[0] / freedom * np.linalg.inv(x.T @ x)[0, 0]
        )
        ratio, low, high = np.exp(fit[0] + np.array([0, -margin, margin])).tolist()
        return ratio, low, high


def remark(layer: FirstLayer, encoder: Encoder, counts: Mapping[str, int] | None) -> Remark | None:
    """None unless there are both letters and other characters to compare."""
    known = encoder.vocabulary[: len(layer.symbols)]
    weight = np.sqrt(np.nanmean(layer.weights**2, axis=(0, 1)))
    # A byte past ASCII is a piece of a character, and neither a letter nor anything else.
    keep = np.array([encoder.kind != "bytes" or c.isascii() for c in known]) & (weight > 0)
    letter = np.array([c.isalpha() for c in known])[keep]
    if letter.all() or not letter.any():
        return None
    seen = np.array([counts.get(c, 0) for c in known])[keep] if counts else None
    symbols = [symbol for symbol, kept in zip(layer.symbols, keep, strict=True) if kept]
    return Remark(symbols, letter, weight[keep], seen)
