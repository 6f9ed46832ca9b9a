"""Choose the entries that a view drops."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fairsweep.graph.devices import is_accelerator
from fairsweep.graph.edges import Edges, MaskedEdges
from fairsweep.graph.graph import Graph

Counts = tuple[float, float]  # of same-group entries, and of all others


class EdgeDropout:
    """Drops each pool's entries at its own rate, after which `rebalance` may move the counts.

    A CPU touches only the entries that it drops. A GPU tosses a coin for every entry, at the odds
    that the expected counts give.
    """

    def __init__(
        self,
        graph: Graph,
        rng: np.random.Generator,
        rates: tuple[float, float],
        rebalance: Callable[[Counts], Counts] = lambda counts: counts,
    ) -> None:
        self.graph, self.rng, self.rates, self.rebalance = graph, rng, rates, rebalance

    def draw(self) -> Edges:
        if is_accelerator(self.graph.device):
            return MaskedEdges(self.graph.structure, torch.bernoulli(self._chances_to_stay))
        return Edges(self.graph.structure, self.dropped())

    def dropped(self) -> np.ndarray:
        """Positions of entries."""
        pools = zip(self.graph.pools, self._counts(self.rng.binomial), strict=True)
        return np.concatenate([subset(self.rng, pool, int(count)) for pool, count in pools])

    @cached_property
    def _chances_to_stay(self) -> Tensor:
        structure, counts = self.graph.structure, self._counts(lambda size, rate: size * rate)
        chances = np.empty(structure.adjacency.entries, dtype=np.float32)
        for pool, count in zip(self.graph.pools, counts, strict=True):
            chances[pool] = np.clip(1 - count / max(len(pool), 1), 0, 1)
        loops = structure.rows.sources == structure.rows.targets
        return self.graph.tensor(chances).masked_fill_(loops, 1)

    def _counts(self, count: Callable[[int, float], float]) -> Counts:
        same, cross = map(count, map(len, self.graph.pools), self.rates)
        return self.rebalance((same, cross))


def subset(rng: np.random.Generator, pool: np.ndarray, count: int) -> np.ndarray:
    """Exactly `count` members of `pool`, every such set being equally likely, in pool order.

    Geometric gaps give an independent coin per member without tossing each one. The coins are
    slightly generous, and the surplus is thinned at random.
    """
    if count in (0, len(pool)):
        return pool[:count]
    expected = count + 3 * math.sqrt(count) + 3
    chosen = np.arange(len(pool)) if expected >= len(pool) else np.arange(0)
    while len(chosen) < count:
        words = rng.integers(2**64, size=int(expected / 2 + 2 * expected**0.5), dtype=np.uint64)
        gaps = words.view(np.uint32).astype(np.float32)  # two uniform numbers per word
        gaps += 0.5
        gaps *= 2**-32
        np.log(gaps, out=gaps)
        gaps *= 1 / math.log1p(-expected / len(pool))
        places = gaps.astype(np.int64)
        places[1:] += 1
        places.cumsum(out=places)
        if places[-1] >= len(pool):
            chosen = places[: places.searchsorted(len(pool))]
    surplus = rng.choice(len(chosen), len(chosen) - count, replace=False, shuffle=False)
    return pool.take(np.delete(chosen, surplus))
