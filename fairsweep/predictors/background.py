"""What a saved model knows of the people that it was trained on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.missing import spread_out
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.shift import Profile
from fairsweep.data.similarity import Lookup
from fairsweep.learning import Nodes, Scorer
from fairsweep.predictors.roster import Roster
from fairsweep.predictors.stored import StoredGraph


@dataclass(frozen=True, eq=False)
class Background:
    folder: Path
    predictor: Scorer
    encoding: Encoding | None
    mean: np.ndarray  # the features of a node without attributes
    edges: str | None  # the fingerprint of the graph that the model was trained on
    grouped: bool  # whether the model has an offset for each group
    profile: Profile | None
    roster: Roster | None
    key: str | None  # of the graph that was stored beside it, if any was
    graph: StoredGraph | None  # that graph, if it is at hand

    def __post_init__(self) -> None:
        if self.graph and "members" in self.graph.arrays:
            _ = self.lookup.index.engine  # so that the first batch does not wait for it

    @property
    def reads_edges(self) -> bool:
        return self.predictor.reads_edges or bool(self.encoding and self.encoding.structure)

    def place(self, nodes: Nodes, x: np.ndarray) -> np.ndarray:
        """Tell the predictor of these nodes, and fill in their missing rows."""
        self.predictor.place(nodes)
        observed = nodes.observed
        return x if observed.all() else spread_out(x[observed], observed, self.mean)

    def names_nodes(self, adjacency: Adjacency) -> bool:
        """Whether a graph's ids are those of training, as far as the model alone can tell."""
        return not self.encoding or bool(self.encoding.id) or adjacency.fingerprint == self.edges

    @cached_property
    def lookup(self) -> Lookup:
        assert self.graph and self.encoding and self.encoding.similarity
        return Lookup(self.graph.arrays, self.encoding.similarity)
