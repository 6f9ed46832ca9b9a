"""FairDrop (Spinelli et al., 2021)."""

import numpy as np
from torch import Tensor

from fairsweep.augmenters.base import Augmenter
from fairsweep.augmenters.perturbation import Delta
from fairsweep.augmenters.sampling import from_pools
from fairsweep.graph.edges import Edges
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View


class FairDrop(Augmenter):
    """Keep cross-group entries with probability 0.5 + δ, and same-group ones with 0.5 - δ."""

    def __init__(self, graph: Graph, rng: np.random.Generator, *, delta: Delta) -> None:
        super().__init__(graph, rng)
        self.delta = delta

    def view(self, x: Tensor) -> View:
        same, cross = pools = self.graph.pools
        counts = (
            self.rng.binomial(len(same), 0.5 + self.delta),
            self.rng.binomial(len(cross), 0.5 - self.delta),
        )
        return View(x, Edges(self.graph.structure, from_pools(self.rng, pools, counts)))
