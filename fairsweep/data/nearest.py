"""Find the nearest of a fixed set of points. What a query finds depends on no other query."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

Distance = Literal["euclidean", "manhattan", "cosine"]
Arrays = Mapping[str, np.ndarray]

TREE_FEATURES = 7  # with more, a k-d tree comes to compare every pair of points
TREE_WORK = 10**8  # points squared x features, up to which that does not matter
HNSW_LINKS, BUILD_BREADTH, SEARCH_BREADTH = 32, 64, 112


class Index:
    """A k-d tree, which is exact, or Faiss's HNSW (Malkov and Yashunin, 2020), which is not.

    For the cosine distance, points and queries must come from `comparable`.
    """

    def __init__(self, arrays: Arrays, distance: Distance) -> None:
        self.arrays, self.distance = arrays, distance

    @classmethod
    def of(cls, points: np.ndarray, distance: Distance) -> Self:
        rows, features = points.shape
        if features <= TREE_FEATURES or rows**2 * features <= TREE_WORK:
            return cls({"points": points}, distance)
        import faiss

        metric = faiss.METRIC_L1 if distance == "manhattan" else faiss.METRIC_L2
        index = faiss.IndexHNSWFlat(features, HNSW_LINKS, metric)
        index.hnsw.efConstruction = BUILD_BREADTH
        index.add(points)
        return cls({"hnsw": faiss.serialize_index(index)}, distance)

    @cached_property
    def engine(self) -> Any:
        if "points" in self.arrays:
            from scipy.spatial import KDTree

            return KDTree(self.arrays["points"])
        import faiss

        return faiss.deserialize_index(self.arrays["hnsw"])

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The distances to, and positions of, the `count` nearest points, the nearest first."""
        manhattan = self.distance == "manhattan"
        if "points" in self.arrays:
            ranks = np.arange(1, count + 1)
            away, found = self.engine.query(queries, ranks, p=1 if manhattan else 2, workers=-1)
        else:
            self.engine.hnsw.efSearch = max(SEARCH_BREADTH, count)
            away, found = self.engine.search(queries, count)
            for row in np.flatnonzero(found[:, -1] < 0):  # its walk ran out of points
                away[row], found[row] = self.engine.storage.search(queries[[row]], count)
            away = away.astype(float) if manhattan else np.sqrt(away, dtype=float)
        return away**2 / 2 if self.distance == "cosine" else away, found


def comparable(points: np.ndarray, distance: Distance) -> np.ndarray:
    """The cosine distance is half the squared distance between unit vectors."""
    if distance != "cosine":
        return points
    lengths = np.linalg.norm(points.astype(float), axis=1, keepdims=True)
    return points / np.where(lengths > 0, lengths, 1)
