"""Edges between nodes with similar features."""

from functools import cached_property

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fairsweep.data.nearest import Arrays, Distance, Index, comparable
from fairsweep.errors import UserError

NEIGHBOURS = 10
MAX_LINKS = 10**8
SPARE = 40  # beyond a newcomer's own neighbours, so many are asked whether it would be theirs


class Similarity(BaseModel):
    """How edges are built where there is no edge file."""

    nodes: int = 0  # in the training graph
    neighbours: int = NEIGHBOURS
    threshold: float | None = None
    distance: Distance = "euclidean"
    use_sensitive: bool = False


def similar_pairs(points: np.ndarray, threshold: float) -> np.ndarray:
    """Link each node to all that are more than `threshold` times as similar as its nearest one.

    Similarity is 1 / (1 + Euclidean distance), so the rule is a radius query. Returns 2 x E.
    """
    from scipy.spatial import KDTree

    tree = KDTree(points, leafsize=128, balanced_tree=False)  # 4x as fast where many values tie
    nearest = tree.query(points, k=2)[0][:, 1]
    found = tree.query_ball_point(points, ((1 + nearest) / threshold - 1) * (1 + 1e-9), workers=-1)
    sources = np.repeat(np.arange(len(points)), [len(row) for row in found])
    targets = np.concatenate(found)
    # Whole-number features put many points on the radius. The rule itself decides those.
    distances = np.sqrt(sum((column[sources] - column[targets]) ** 2 for column in points.T))
    return np.stack([sources, targets])[:, _similar(distances, nearest[sources], threshold)]


def link_neighbours(
    points: np.ndarray, ids: np.ndarray, rule: Similarity
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Link each node to its nearest; with a threshold, to those of them that pass the rule above.

    Returns 2 x E pairs, and the arrays of a `Lookup`.

    Identical rows take turns as neighbours, so they form neither a clique nor a hub. The turns
    follow a hash of the ids, since the order of a file's rows often follows the label.
    """
    count = min(rule.neighbours, len(points) - 1)
    if count < 1:
        return np.empty((2, 0), dtype=np.int32), {}
    if len(points) * count > MAX_LINKS:
        raise UserError(
            f"{len(points) * count:,} links are beyond the limit of {MAX_LINKS:,}; use fewer "
            "neighbours"
        )
    points = comparable(points, rule.distance)
    distinct, kinds, sizes = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    order = np.lexsort((pd.util.hash_array(ids), kinds))
    own, index = kinds[order], Index.of(distinct, rule.distance)
    turn = np.arange(len(points)) - (sizes.cumsum() - sizes)[own]

    # Fill each distinct row's `count` places: with its twins first, then with the nearest rows'.
    distances, nearest = _itself_first(*index.nearest(distinct, min(count + 1, len(distinct))))
    supply = sizes[nearest]
    supply[:, 0] -= 1
    kind, member, away = (each[own] for each in _places(count, supply, nearest, distances))
    others = (sizes.cumsum() - sizes)[kind] + (turn[:, None] + 1 + member) % sizes[kind]
    kept = _passing(away, rule.threshold)
    pairs = np.stack([order.repeat(count), order[others.ravel()]])[:, kept.ravel()]
    reach = away.max(1, where=kept, initial=0)
    return pairs, {**index.arrays, "members": order, "sizes": sizes, "reach": reach}


class Lookup:
    """Finds newcomers' neighbours among the nodes that `link_neighbours` linked.

    Of its arrays, `members` lists those nodes with identical ones together, `sizes` counts each
    such run, and `reach` is how far each member's own choice of neighbours went.
    """

    def __init__(self, arrays: Arrays, rule: Similarity) -> None:
        self.arrays, self.rule, self.index = arrays, rule, Index(arrays, rule.distance)

    @cached_property
    def _starts(self) -> np.ndarray:
        return self.arrays["sizes"].cumsum() - self.arrays["sizes"]

    def links(self, points: np.ndarray) -> np.ndarray:
        """2 x E: a row of `points`, and a member that it chooses or that would have chosen it.

        So a newcomer has as many links as a member, whose edges also come from both choices.
        """
        members, sizes, reach = (self.arrays[name] for name in ("members", "sizes", "reach"))
        if not len(points):
            return np.empty((2, 0), dtype=int)
        count = self.rule.neighbours
        places, points = min(count + SPARE, len(members)), comparable(points, self.rule.distance)
        distances, nearest = self.index.nearest(points, min(places, len(sizes)))
        kind, member, away = _places(places, sizes[nearest], nearest, distances)
        others, rank = self._starts[kind] + member, np.arange(places)
        chooses = (rank < count) & _passing(away, self.rule.threshold)
        chosen = (away < reach[others]) | ((away == reach[others]) & (rank < 2 * count))
        linked = chooses | chosen
        return np.stack([linked.nonzero()[0], members[others[linked]]])


def _itself_first(distances: np.ndarray, nearest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An approximate search can miss the very point that it is asked about."""
    itself = np.arange(len(nearest))[:, None]
    others = nearest != itself
    others[others.all(1), -1] = False
    distances, nearest = (each[others].reshape(len(itself), -1) for each in (distances, nearest))
    return np.hstack([np.zeros_like(itself), distances]), np.hstack([itself, nearest])


def _places(
    count: int, supply: np.ndarray, nearest: np.ndarray, distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row's `count` places: the distinct row, which of its twins, and the distance."""
    before = supply.cumsum(axis=1) - supply
    taken = np.clip(count - before, 0, supply).ravel()
    kind, first, away = (
        np.repeat(values.ravel(), taken).reshape(-1, count)
        for values in (nearest, before, distances)
    )
    return kind, np.arange(count) - first, away


def _passing(away: np.ndarray, threshold: float | None) -> np.ndarray:
    return _similar(away, away[:, :1], threshold or 0)


def _similar(distances: np.ndarray, nearest: np.ndarray, threshold: float) -> np.ndarray:
    return 1 / (1 + distances) > threshold * (1 / (1 + nearest))
