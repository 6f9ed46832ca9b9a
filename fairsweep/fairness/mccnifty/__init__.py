"""NIFTY on several PageRank graphs, joined by evidence theory.

This is fairsweep's reading of the abstract of MCCNifty (Zhang et al., 2021), and not its program.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Unpack

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils import parametrize

from fairsweep.augmenters.base import Augmenter
from fairsweep.components import Count, Share
from fairsweep.fairness.base import Optimiser, Parts
from fairsweep.fairness.mccnifty.evidence import evidential_loss, fused
from fairsweep.fairness.mccnifty.model import EvidentialModel, Sizes
from fairsweep.fairness.nifty import Nifty
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View


class _OnEachGraph(Augmenter):
    """The job's augmenter, once for each PageRank graph. All learn from the same decisions."""

    def __init__(self, graph: Graph, rng: np.random.Generator, each: list[Augmenter]) -> None:
        super().__init__(graph, rng)
        self.each = each

    def refresh(self, view: View) -> View:
        structure = view.edges.structure
        return next(each for each in self.each if each.graph.structure is structure).refresh(view)

    def observe(self, decide: Callable[[], Tensor]) -> None:
        once = cache(decide)
        for each in self.each:
            each.observe(once)


class MCCNifty(Nifty):
    """Views come in pairs, one pair for each graph. The second of a pair has its groups flipped."""

    capturable, weighs_links = True, True
    model: EvidentialModel
    augmenter: _OnEachGraph
    epochs_done: Tensor

    def __init__(
        self,
        parts: Parts,
        *,
        neighbours: Sizes,
        annealing_epochs: Count,
        similarity_weight: Share,
        **optimiser: Unpack[Optimiser],
    ) -> None:
        graph = parts.graph
        model = EvidentialModel(
            parts.backbone(parts.features), parts.features, neighbours, graph.task
        )
        model.to(graph.device).fit_scale(graph.x[graph.train.rows])
        graphs = [graph.with_edges(edges) for edges in model.edges_from(graph.structure)]
        if graph.is_blind:
            first = View(model.scaled(graph.x), graphs[0].view.edges)
            model.backbone.standardise(first, graph.train.rows)
        each = [parts.augmenter(linked, parts.rng) for linked in graphs]
        parts = replace(parts, model=model, augmenter=partial(_OnEachGraph, each=each))
        super().__init__(parts, similarity_weight=similarity_weight, **optimiser)
        self.annealing_epochs = annealing_epochs
        self.register_buffer("epochs_done", graph.x.new_zeros(()))

    def step(self) -> Tensor:
        train, views = self.graph.train, self._heeding(self._draw_views())
        self.on_entropy.zero_grad()
        similarity = self._step_on_pairs(views) if self.compares else 0
        annealing = (self.epochs_done / self.annealing_epochs).clamp(max=1)
        with parametrize.cached():
            embeddings = self._embeddings(views, train.rows)
            loss = (1 - self.similarity_weight) * self._loss(embeddings, train.labels, annealing)
        loss.backward()
        self.on_entropy.step()
        self.epochs_done += 1
        return similarity + loss.detach()

    def validate(self) -> Tensor:
        """With the annealing at its end, so that epochs compare."""
        val = self.graph.val
        views = self._heeding([self.augmenter.refresh(view) for view in self.val_views])
        embeddings = self._embeddings(views, val.rows)
        loss = self._loss(embeddings, val.labels, 1.0)
        if not self.compares:
            return loss
        similarity = torch.stack([self.siamese.evaluate(pair) for pair in embeddings.split(2)])
        return self.similarity_weight * similarity.mean() + loss

    def _draw_views(self) -> list[View]:
        both = [self.model.scaled(x) for x in (self.graph.x, self.graph.flipped(self.rng))]
        return [augmenter.view(x) for augmenter in self.augmenter.each for x in both]

    def _heeding(self, views: list[View]) -> list[View]:
        with parametrize.cached():
            return [self.model.heeding(view) for view in views]

    def _step_on_pairs(self, views: list[View]) -> Tensor:
        self.on_similarity.zero_grad()
        with parametrize.cached():
            embeddings, rows = [self.model.backbone(view) for view in views], self.graph.train.rows
            pairs = [self.siamese(embeddings[at : at + 2], rows) for at in range(0, len(views), 2)]
        similarity = self.similarity_weight * torch.stack(pairs).mean()
        similarity.backward()
        self.on_similarity.step()
        return similarity.detach()

    def _loss(self, embeddings: Tensor, labels: Tensor, annealing: Tensor | float) -> Tensor:
        """The mean over the graphs and their fusion, with and without flipped groups."""
        evidence = F.softplus(self.model.head(embeddings)).unflatten(0, (-1, 2))
        return evidential_loss(torch.cat([evidence, fused(evidence)[None]]), labels, annealing)
