"""Edges between nodes with similar features."""

import numpy as np


def similar_pairs(points: np.ndarray, threshold: float) -> np.ndarray:
    """Link each node to all that are more than `threshold` times as similar as its nearest one.

    Similarity is 1 / (1 + Euclidean distance), so the rule is a radius query. Returns 2 x E.
    """
    from scipy.spatial import KDTree

    tree = KDTree(points)
    nearest = tree.query(points, k=2)[0][:, 1]
    found = tree.query_ball_point(points, (1 + nearest) / threshold - 1)
    sources = np.repeat(np.arange(len(points)), [len(row) for row in found])
    return np.stack([sources, np.concatenate(found)])
