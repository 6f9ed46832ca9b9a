"""NIFTY's random views, with the thesis's two biases (Caldart, 2022)."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from fairsweep.augmenters.base import Augmenter
from fairsweep.augmenters.related import Beta, RelatedColumns
from fairsweep.augmenters.sampling import Counts, EdgeDropout
from fairsweep.components import Share
from fairsweep.graph.devices import Draws
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View

Delta = Annotated[float, Field(ge=0, le=0.5, allow_inf_nan=False)]


class Perturbation(Augmenter):
    """Drop edges, and add one random number to some columns.

    With `delta`, at least 0.5 + δ of the dropped entries join nodes of the same group. With `tau`,
    columns related to the sensitive attribute are picked more often. The defaults turn both off.
    """

    capturable = True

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
        self.dropout = EdgeDropout(graph, rng, (edge_drop_rate, edge_drop_rate), self._biased)
        self.related = None if tau is None else RelatedColumns(graph, tau, beta)
        self.draws = Draws(rng, graph.device)
        odds, places = np.full(graph.x.size(1), attribute_rate), np.zeros(graph.x.size(1), int)
        odds[graph.sensitive_columns] = 0
        if self.related:
            places[self.related.columns] = 1 + np.arange(len(self.related))
        self._even_odds, self._places = map(graph.structure.tensor, (odds, places))
        self._odds = self._even_odds.clone()
        self._favour_related()

    def view(self, x: Tensor) -> View:
        return View(x, self.dropout.draw(), self.draw_shift())

    def refresh(self, view: View) -> View:
        return view.shifted(self.draw_shift()) if self.related else view

    def observe(self, decide: Callable[[], Tensor]) -> None:
        if self.related:
            self.related.reweigh(self.related.dependence(decide(), self.graph.train))
            self._favour_related()

    def draw_shift(self) -> Tensor:
        picked = self.draws.uniform(len(self._odds)) < self._odds
        return picked * self.draws.normal(1).to(self.graph.x.dtype)

    def _biased(self, counts: Counts) -> Counts:
        """The bias only moves the count of dropped entries between the two pools."""
        (same, cross), pools = counts, self.graph.pools
        if not (self.delta > 0 and same + cross > 0):
            return counts
        shortfall = 0.5 + self.delta - same / (same + cross)
        wanted = int(shortfall * self.edge_drop_rate * sum(map(len, pools)))
        swaps = max(0, min(wanted, len(pools[0]) - same, cross))
        return same + swaps, cross - swaps

    def _favour_related(self) -> None:
        if self.related:
            extra = F.pad(self.related.weights, (1, 0)).index_select(0, self._places)
            torch.add(self._even_odds, extra, out=self._odds)
