"""Who resembles whom: by the non-sensitive features, or by the user's list of similar pairs."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy import sparse

LISTED = 10  # similar people for each person, and the length of a ranking
CLOSEST = 5  # of those, for consistency
MOST_SIMILAR = 10.0  # the top of REDRESS's scale, whose bottom is 0
MAX_DISTANCES = 10**8  # beyond that, only evenly spaced people get their nearest others
MIN_QUERIES = 1000


class Similar(ABC):
    """Among some `rows` of a dataset. Everything else counts positions within those."""

    rows: np.ndarray
    pairs: sparse.csr_array  # row i holds the weights of those who are similar to i

    @cached_property
    def people(self) -> np.ndarray:
        """Those to whom someone is similar."""
        return np.flatnonzero(np.diff(self.pairs.indptr))

    @property
    @abstractmethod
    def nearest(self) -> np.ndarray:
        """For each of the `people`, the most similar others in order. Spare places hold itself."""

    @abstractmethod
    def similarity(self, people: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Of each person to each of its row of `others`, up to MOST_SIMILAR."""


class ByFeatures(Similar):
    """Each person and its nearest others by Euclidean distance. Too few people have none."""

    def __init__(self, x: np.ndarray, sensitive_columns: list[int], rows: np.ndarray) -> None:
        self.rows, self.points = rows, np.delete(x[rows], sensitive_columns, 1)
        asked, self._nearest, self.closest = _search(self.points)
        ends = asked.repeat(self._nearest.shape[1]), self._nearest.ravel()
        self.pairs = sparse.csr_array((np.ones(len(ends[0])), ends), shape=(len(rows), len(rows)))

    @property
    def nearest(self) -> np.ndarray:
        return self._nearest

    def similarity(self, people: np.ndarray, others: np.ndarray) -> np.ndarray:
        own = self.points[people]
        steps = (self.points[column] - own for column in others.T)
        return closeness(np.stack([np.vecdot(step, step) for step in steps], 1), self._spread)

    @cached_property
    def _spread(self) -> float:
        return spread(self.points)


class ByList(Similar):
    """The listed pairs that have both ends among the rows. The heaviest is the most similar."""

    def __init__(self, listed: sparse.csr_array, rows: np.ndarray) -> None:
        self.rows, self.pairs = rows, listed[rows][:, rows].astype(float)
        self.pairs.data /= self.pairs.data.max(initial=0)
        self.pairs.sort_indices()

    @cached_property
    def nearest(self) -> np.ndarray:
        person, other = (entries := self.pairs.tocoo()).coords
        order = np.lexsort((-entries.data, person))
        place = np.arange(len(order)) - self.pairs.indptr[person]
        nearest, kept = np.arange(len(self.rows))[:, None].repeat(LISTED, 1), place < LISTED
        nearest[person[kept], place[kept]] = other[order[kept]]
        return nearest[self.people, : len(self.rows) - 1]

    def similarity(self, people: np.ndarray, others: np.ndarray) -> np.ndarray:
        weights = self.pairs[people.repeat(others.shape[1]), others.ravel()]
        return MOST_SIMILAR * weights.reshape(others.shape)


def spread(points: np.ndarray) -> float:
    """The mean squared distance between two of them, or 1 if all are alike."""
    return float(2 * points.var(0, dtype=float).sum()) or 1.0


def closeness(squared_distances: np.ndarray, spread: float) -> np.ndarray:
    """For centred rows of unit length, this is REDRESS's 5 (cosine + 1)."""
    return MOST_SIMILAR * np.maximum(1 - squared_distances.astype(float) / (2 * spread), 0)


def _search(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The people who are asked, and for each the LISTED nearest others and the CLOSEST."""
    import torch

    points, size = torch.as_tensor(rows).double(), len(rows)
    if size <= CLOSEST:
        return np.arange(0), np.empty((0, LISTED), int), np.empty((0, CLOSEST), int)
    lengths, count = points.square().sum(1), min(size, max(MIN_QUERIES, MAX_DISTANCES // size))
    asked = torch.arange(count) * size // count
    # Small results kept between the large blocks of distances would fragment the heap.
    nearest = torch.empty(count, min(LISTED, size - 1), dtype=torch.long)
    closest = torch.empty(count, CLOSEST, dtype=torch.long)
    for chunk, many, few in zip(asked.split(32), nearest.split(32), closest.split(32), strict=True):
        distances = torch.addmm(lengths, points[chunk], points.T, alpha=-2)
        distances[torch.arange(len(chunk)), chunk] = torch.inf
        away, found = distances.topk(nearest.size(1), largest=False)
        many.copy_(found)
        few.copy_(found[:, :CLOSEST])
        # Which of several equally near people are taken depends on how many are asked for.
        tied = (away[:, CLOSEST:] == away[:, CLOSEST - 1, None]).any(1)
        few[tied] = distances[tied].topk(CLOSEST, largest=False).indices
    return asked.numpy(), nearest.numpy(), closest.numpy()
