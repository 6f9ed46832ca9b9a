"""Edges between nodes with similar features."""

import math
from typing import Literal

import numpy as np
import pandas as pd

from fairsweep.errors import UserError

Distance = Literal["euclidean", "manhattan", "cosine"]

TREE_FEATURES = 7  # with more, comparing every pair of rows is faster than a k-d tree
MAX_ROWS = 500_000
MAX_WORK = 10**13  # rows squared x features
MAX_LINKS = 10**8


def similar_pairs(points: np.ndarray, threshold: float) -> np.ndarray:
    """Link each node to all that are more than `threshold` times as similar as its nearest one.

    Similarity is 1 / (1 + Euclidean distance), so the rule is a radius query. Returns 2 x E.
    """
    from scipy.spatial import KDTree

    tree = KDTree(points)
    nearest = tree.query(points, k=2)[0][:, 1]
    found = tree.query_ball_point(points, ((1 + nearest) / threshold - 1) * (1 + 1e-9))
    sources = np.repeat(np.arange(len(points)), [len(row) for row in found])
    targets = np.concatenate(found)
    # Whole-number features put many points on the radius. The rule itself decides those.
    distances = np.sqrt(sum((column[sources] - column[targets]) ** 2 for column in points.T))
    return np.stack([sources, targets])[:, _similar(distances, nearest[sources], threshold)]


def neighbour_pairs(
    points: np.ndarray, ids: np.ndarray, count: int, threshold: float | None, distance: Distance
) -> np.ndarray:
    """Link each node to its `count` nearest; with `threshold`, to those that pass the rule above.

    Identical rows take turns as neighbours, so they form neither a clique nor a hub. The turns
    follow a hash of the ids, since the order of a file's rows often follows the label.
    """
    count = min(count, len(points) - 1)
    if count < 1:
        return np.empty((2, 0), dtype=np.int32)
    distinct, kinds, sizes = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    _require_feasible(distinct, len(points) * count)
    order = np.lexsort((pd.util.hash_array(ids), kinds))
    starts = sizes.cumsum() - sizes
    own = kinds[order]
    turn = np.arange(len(points)) - starts[own]

    # Fill each distinct row's `count` places: with its twins first, then with the nearest rows'.
    distances, nearest = _nearest(distinct, min(count, len(distinct) - 1), distance)
    supply = sizes[nearest]
    supply[:, 0] -= 1
    before = supply.cumsum(axis=1) - supply
    taken = np.clip(count - before, 0, supply).ravel()
    kind, first, away = (
        np.repeat(values.ravel(), taken).reshape(-1, count)[own]
        for values in (nearest, before, distances)
    )
    member = (turn[:, None] + 1 + np.arange(count) - first) % sizes[kind]
    pairs = np.stack([order.repeat(count), order[starts[kind] + member].ravel()])
    return pairs if threshold is None else pairs[:, _similar(away, away[:, :1], threshold).ravel()]


def _require_feasible(distinct: np.ndarray, links: int) -> None:
    rows, features = distinct.shape
    most = min(MAX_ROWS, math.isqrt(MAX_WORK // features))
    if features > TREE_FEATURES and rows > most:
        raise UserError(
            f"With {features:,} features, edges can be built among at most {most:,} different "
            f"rows, not {rows:,}. Give an edge file."
        )
    if links > MAX_LINKS:
        raise UserError(
            f"{links:,} links are beyond the limit of {MAX_LINKS:,}; use fewer neighbours"
        )


def _similar(distances: np.ndarray, nearest: np.ndarray, threshold: float) -> np.ndarray:
    return 1 / (1 + distances) > threshold * (1 / (1 + nearest))


def _nearest(points: np.ndarray, count: int, distance: Distance) -> tuple[np.ndarray, np.ndarray]:
    """The distances to, and positions of, each point itself and its `count` nearest others."""
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import normalize

    distances, nearest = np.zeros((len(points), 1)), np.arange(len(points))[:, None]
    if not count:
        return distances, nearest
    points = points.astype(float)
    if distance == "cosine":  # half the squared distance between unit vectors, which is faster
        points = normalize(points)
    metric = "manhattan" if distance == "manhattan" else "euclidean"
    algorithm = "kd_tree" if points.shape[1] <= TREE_FEATURES else "brute"
    search = NearestNeighbors(n_neighbors=count, metric=metric, algorithm=algorithm)
    away, others = search.fit(points).kneighbors()
    away = away**2 / 2 if distance == "cosine" else away
    return np.hstack([distances, away]), np.hstack([nearest, others])
