"""Choose the entries that a view drops."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fairsweep.augmenters.subsets import Subsets
from fairsweep.graph.devices import is_accelerator
from fairsweep.graph.edges import Edges, MaskedEdges
from fairsweep.graph.graph import Graph

Counts = tuple[float, float]  # of same-group entries, and of all others


class EdgeDropout:
    """Drops each pool's entries at its own rate, after which `rebalance` may move the counts.

    A CPU lists exactly so many entries to drop. A GPU tosses a coin for every entry, at the odds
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
        """Positions of entries, in ascending order."""
        counts = [int(count) for count in self._counts(self.rng.binomial)]
        return self._subsets.draw(self.rng, counts)

    @cached_property
    def _subsets(self) -> Subsets:
        return Subsets(self.graph.pools, self.graph.structure.adjacency.entries)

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
