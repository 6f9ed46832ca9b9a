"""The augmenter that changes nothing, and that the others extend."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from fairsweep.components import Traits
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View


class Augmenter(Traits):
    capturable = True

    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.graph, self.rng = graph, rng

    def view(self, x: Tensor) -> View:
        """Draw a view of the graph, starting from the features `x`. Never change `x` in place."""
        return self.graph.view_of(x)

    def refresh(self, view: View) -> View:
        """A validation view, brought up to date with what `observe` has learnt."""
        return view

    def observe(self, decide: Callable[[], Tensor]) -> None:
        """Called after each epoch. `decide` gives the current decisions on the training nodes."""
