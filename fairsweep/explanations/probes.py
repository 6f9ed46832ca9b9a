"""Ask a scorer what people would get with other values, while everyone else keeps theirs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch

from fairsweep.data.adjacency import Adjacency
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.view import View
from fairsweep.learning import Nodes, Scorer
from fairsweep.tasks.base import Task

ROUNDING = 1e-3  # by which one score may differ in two graphs
LARGEST_CLIQUE = 500


@dataclass(frozen=True, eq=False)
class Probe(ABC):
    scorer: Scorer
    nodes: Nodes
    x: np.ndarray
    task: Task
    decisions: np.ndarray  # by node: the one that is explained

    def towards(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From the scorer's scores of these rows, the number that is explained."""
        return self.task.towards(scores, self.decisions[rows])

    @abstractmethod
    def score(self, rows: np.ndarray, own: np.ndarray, x: np.ndarray) -> np.ndarray:
        """For each of `rows`, which may repeat, if it had its row of `own` and the others `x`."""

    def leads(self, rows: np.ndarray, mean: np.ndarray) -> np.ndarray | None:
        """As `Scorer.leads`."""
        return None

    def in_typical_graph(
        self, rows: np.ndarray, mean: np.ndarray, degree: float | None
    ) -> np.ndarray | None:
        """The scores where everyone has these features and this many links, if that can be told."""
        return None

    def _view(self, nodes: Nodes, x: np.ndarray) -> View:
        self.scorer.place(nodes)
        return View(torch.as_tensor(x), Edges(Structure(nodes.adjacency, torch.device("cpu"))))


class Twins(Probe):
    """A twin hears from its person's neighbours, and nobody hears from it.

    So any number of twins are scored at once, and none disturbs another.
    """

    def score(self, rows: np.ndarray, own: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self.towards(self.scorer.score(self._with_twins(rows, own, x))[-len(rows) :], rows)

    def leads(self, rows: np.ndarray, mean: np.ndarray) -> np.ndarray | None:
        view = self._with_twins(rows, self.x[rows], self.x)
        return self.scorer.leads(view, np.arange(len(view.x) - len(rows), len(view.x)), mean)

    def in_typical_graph(
        self, rows: np.ndarray, mean: np.ndarray, degree: float | None
    ) -> np.ndarray | None:
        if degree is None or self.scorer.hops is None:  # it may know its nodes by name
            return None
        size = min(round(degree) + 1, LARGEST_CLIQUE)
        clique = Adjacency.from_pairs(np.stack(np.triu_indices(size, 1)), size)
        nodes = Nodes(np.full(size, ""), np.ones(size, dtype=bool), clique, named=False)
        scores = self.scorer.score(self._view(nodes, np.tile(mean, (size, 1))))
        return self.towards(scores[np.zeros_like(rows)], rows)

    def are_faithful(self, rows: np.ndarray, scores: np.ndarray, mean: np.ndarray) -> bool:
        """Whether twins get the `scores` of their people, beside twins with other values.

        A scorer that names its `hops` promises that. Any other may be tied to its graph.
        """
        if self.scorer.hops:
            return True
        own = np.concatenate([self.x[rows], np.tile(mean + 1, (len(rows), 1))])
        try:
            twins = self.score(np.tile(rows, 2), own, self.x)[: len(rows)]
        except Exception:  # a scorer of the user's may refuse another graph in any way
            return False
        return twins.shape == scores.shape and bool(np.allclose(twins, scores, ROUNDING, ROUNDING))

    def _with_twins(self, rows: np.ndarray, own: np.ndarray, x: np.ndarray) -> View:
        ids, observed, adjacency, named = self.nodes
        if self.scorer.hops == 0:
            apart = Adjacency.from_pairs(np.empty((2, 0)), len(rows))
            return self._view(Nodes(ids[rows], observed[rows], apart, named), own)
        everyone = np.append(np.arange(len(x)), rows)
        nodes = Nodes(ids[everyone], observed[everyone], adjacency.with_twins(rows), named)
        return self._view(nodes, np.concatenate([x, own]))


class OneByOne(Probe):
    """On the graph as it is, which any scorer takes. Each question costs a scoring of all of it."""

    def score(self, rows: np.ndarray, own: np.ndarray, x: np.ndarray) -> np.ndarray:
        edges, scores = self._view(self.nodes, x).edges, []
        for row, values in zip(rows, own, strict=True):
            changed = x.copy()
            changed[row] = values
            scores.append(self.scorer.score(View(torch.as_tensor(changed), edges))[row])
        return self.towards(np.array(scores), rows)
