"""NIFTY's random views, with the thesis's two biases (Caldart, 2022)."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field
from torch import Tensor

from fairsweep.augmenters.base import Augmenter
from fairsweep.augmenters.related import Beta, RelatedColumns
from fairsweep.augmenters.sampling import from_pools
from fairsweep.components import Share
from fairsweep.graph.edges import Edges
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View

Delta = Annotated[float, Field(ge=0, le=0.5, allow_inf_nan=False)]


class Perturbation(Augmenter):
    """Drop edges, and add one random number to some columns.

    With `delta`, at least 0.5 + δ of the dropped entries join nodes of the same group. With `tau`,
    columns related to the sensitive attribute are picked more often. The defaults turn both off.
    """

    def __init__(
        self,
        graph: Graph,
        rng: np.random.Generator,
        *,
        edge_drop_rate: Share,
        attribute_rate: Share,
        delta: Delta = 0.0,
        tau: Share | None = None,
        beta: Beta = np.inf,
    ) -> None:
        super().__init__(graph, rng)
        self.edge_drop_rate, self.delta = edge_drop_rate, delta
        self.related = None if tau is None else RelatedColumns(graph, tau, beta)
        self._odds = np.full(graph.x.size(1), attribute_rate)
        self._odds[graph.sensitive_columns] = 0

    def view(self, x: Tensor) -> View:
        return View(x, Edges(self.graph.structure, self.draw_dropped()), self.draw_shift())

    def refresh(self, view: View) -> View:
        return view.shifted(self.draw_shift()) if self.related else view

    def observe(self, decide: Callable[[], Tensor]) -> None:
        if self.related:
            self.related.reweigh(self.related.dependence(decide(), self.graph.train))

    def draw_dropped(self) -> np.ndarray:
        """Positions of the dropped entries. The bias only moves the count between two pools."""
        pools = self.graph.pools
        same, cross = (self.rng.binomial(len(pool), self.edge_drop_rate) for pool in pools)
        swaps = 0
        if self.delta > 0 and same + cross > 0:
            shortfall = 0.5 + self.delta - same / (same + cross)
            wanted = int(shortfall * self.edge_drop_rate * sum(map(len, pools)))
            swaps = max(0, min(wanted, len(pools[0]) - same, cross))
        return from_pools(self.rng, pools, (same + swaps, cross - swaps))

    def draw_shift(self) -> Tensor:
        odds = self._odds.copy()
        if self.related:
            odds[self.related.columns] += self.related.weights
        return self.graph.tensor((self.rng.random(len(odds)) < odds) * self.rng.standard_normal())
