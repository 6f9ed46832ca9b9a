"""One backbone on several PageRank graphs, whose evidence is fused into a score."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated
from weakref import WeakKeyDictionary

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import BeforeValidator, Field
from torch import Tensor

from fairsweep.backbones.base import Backbone, Model, linear
from fairsweep.components import as_list
from fairsweep.fairness.mccnifty.evidence import certainty, fused
from fairsweep.fairness.mccnifty.pagerank import STEPS, nearest
from fairsweep.files import Json
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.pattern import select
from fairsweep.graph.view import View
from fairsweep.tasks.base import Task

Size = Annotated[int, Field(ge=1, le=200)]
Sizes = Annotated[list[Size], Field(min_length=1, max_length=8), BeforeValidator(as_list)]


class EvidentialModel(Model):
    """A score is the log of the expected odds under the fused Dirichlet."""

    mean: Tensor
    scale: Tensor

    def __init__(self, backbone: Backbone, features: int, sizes: Sequence[int], task: Task) -> None:
        super().__init__(backbone, task)
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.sizes, self.head = list(sizes), linear(backbone.width, 2)
        self._edges: WeakKeyDictionary[Structure, list[Edges]] = WeakKeyDictionary()

    @property
    def hops(self) -> int | None:
        """Each of two passes reads the degrees of its furthest nodes, and a link is a walk."""
        hops = super().hops
        return hops and 2 * (hops + 1) * STEPS

    def fit_scale(self, x: Tensor) -> None:
        """Features in the thousands would drive all logits to where softplus has no gradient."""
        spread, mean = torch.std_mean(x, 0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_(spread.clamp(min=1))

    def scaled(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.scale

    def edges_from(self, structure: Structure) -> list[Edges]:
        if structure not in self._edges:
            graphs = nearest(structure.adjacency, self.sizes)
            self._edges[structure] = [Edges(Structure(each, structure.device)) for each in graphs]
        return self._edges[structure]

    def evidence(self, view: View, rows: Tensor | None = None) -> Tensor:
        return F.softplus(self.backbone.read_out(view, self.head.weight, self.head.bias, rows))

    @torch.no_grad()
    def heeding(self, view: View) -> View:
        """With each neighbour's message weighted by how certain a first pass is about it."""
        entries = view.edges.structure.rows
        factors = select(certainty(self.evidence(view)), entries.sources)
        factors.masked_fill_(entries.sources == entries.targets, 1)
        return View(view.x, view.edges.scaled(factors), view.shift)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        x = self.scaled(view.features())
        views = (View(x, edges) for edges in self.edges_from(view.edges.structure))
        evidence = torch.stack([self.evidence(self.heeding(each), rows) for each in views])
        against, in_favour = fused(evidence).log1p().unbind(-1)
        return in_favour - against

    def save(self, folder: Path, ids: np.ndarray) -> Json:
        return {"pagerank_neighbours": self.sizes}
