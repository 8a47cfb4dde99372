"""Many lists of row numbers in two flat arrays, and the sums of the rows that they name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor

from charcnn.models.pretrained_convnet import find_rows
from charcnn.text.subwords import NUM_IDS

TABLE_FROM = 20_000  # ids to look up; for fewer, making a table costs more than it saves


@dataclass(frozen=True)
class Bags:
    """Lists of row numbers, as `embedding_bag` takes them: a sparse matrix of ones."""

    items: np.ndarray  # int32
    offsets: np.ndarray  # where each list starts, and where the last ends

    @staticmethod
    def of(items: np.ndarray, sizes: np.ndarray) -> "Bags":
        offsets = np.concatenate([[0], sizes.cumsum()])
        return Bags(items.astype(np.int32, copy=False), offsets.astype(np.int32))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    def times(self, table: Tensor, weights: np.ndarray | None = None) -> Tensor:
        """For each list, the sum of those rows of the table, perhaps with each item's weight."""
        items, starts = torch.from_numpy(self.items), torch.from_numpy(self.offsets[:-1])
        each = None if weights is None else torch.from_numpy(weights)
        return F.embedding_bag(items, table.detach(), starts, mode="sum", per_sample_weights=each)

    __matmul__ = times

    def __getitem__(self, which: np.ndarray | slice) -> "Bags":
        starts = self.offsets[:-1][which]
        sizes = self.offsets[1:][which] - starts
        places = (starts - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())
        return Bags.of(self.items.take(places), sizes)

    def blocks(self, budget: int) -> Iterator[tuple[slice, "Bags"]]:
        """Runs of lists with about `budget` items in each run."""
        for some in slices(self.sizes + 1, budget):
            offsets = self.offsets[some.start : some.stop + 1]
            yield some, Bags(self.items[offsets[0] : offsets[-1]], offsets - offsets[0])

    def only(self, wanted: np.ndarray) -> "Bags":
        """The same lists, without the items for which `wanted` is False."""
        kept = np.flatnonzero(wanted)
        return Bags(self.items.take(kept), kept.searchsorted(self.offsets).astype(np.int32))

    def among(self, sorted_ids: Tensor) -> "Bags":
        """Lists of ids as lists of rows, by `find_rows`. For many, a table is quicker."""
        if len(self.items) < TABLE_FROM:
            rows = find_rows(sorted_ids, torch.from_numpy(self.items)).int().numpy()
            return Bags(rows, self.offsets)
        return Bags(_row_of_each_id(sorted_ids).take(self.items), self.offsets)

    def compacted(self, num_rows: int) -> tuple["Bags", np.ndarray]:
        """The same lists over only the rows that they use, and those rows."""
        used = np.zeros(num_rows, bool)
        used[self.items] = True
        rows = np.flatnonzero(used)
        number = np.empty(num_rows, np.int32)
        number[rows] = np.arange(len(rows))
        return Bags(number.take(self.items), self.offsets), rows

    def transposed(self, num_rows: int) -> "Bags":
        ones = np.ones(len(self.items), bool)
        columns = csr_array((ones, self.items, self.offsets), (len(self), num_rows)).tocsc()
        return Bags.of(columns.indices, np.diff(columns.indptr))


def slices(sizes: np.ndarray, budget: int) -> list[slice]:
    """Runs of rows whose sizes add up to about `budget` each. There is at least one."""
    cuts = (np.flatnonzero(np.diff(sizes.cumsum() // budget)) + 1).tolist()
    return [slice(*ends) for ends in zip([0, *cuts], [*cuts, len(sizes)], strict=True)]


@lru_cache(maxsize=2)
def _row_of_each_id(sorted_ids: Tensor) -> np.ndarray:
    rows = np.zeros(NUM_IDS, np.int32)
    rows[sorted_ids.numpy()] = np.arange(len(sorted_ids))
    return rows
