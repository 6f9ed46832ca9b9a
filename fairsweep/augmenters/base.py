"""The augmenter that changes nothing, and that the others extend."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View


class Augmenter:
    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.graph, self.rng = graph, rng
        self._last = graph.view

    def view(self, x: Tensor) -> View:
        """Draw a view of the graph, starting from the features `x`. Never change `x` in place."""
        if x is self.graph.x:
            return self.graph.view
        if x is not self._last.x:
            self._last = View(x, self.graph.view.edges).kept()
        return self._last

    def refresh(self, view: View) -> View:
        """A validation view, brought up to date with what `observe` has learnt."""
        return view

    def observe(self, decide: Callable[[], Tensor]) -> None:
        """Called after each epoch. `decide` gives the current decisions on the training nodes."""
