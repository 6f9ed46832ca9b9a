"""NIFTY (Agarwal, Lakkaraju and Zitnik, 2021): agree across a view and its counterfactual."""

from typing import Unpack

import torch
from torch import Tensor
from torch.nn.utils import parametrize

from fairsweep.backbones.base import LinearForm
from fairsweep.components import Share
from fairsweep.evaluation.metrics import ANY_LABEL
from fairsweep.fairness.base import Method, Optimiser, Parts
from fairsweep.fairness.nifty.siamese import Siamese
from fairsweep.fairness.nifty.spectral import normalise_linear_maps
from fairsweep.graph.view import View


class Nifty(Method):
    """Each epoch takes one step on the views' similarity and one on their cross-entropy."""

    capturable, tasks = True, ANY_LABEL

    def __init__(
        self, parts: Parts, *, similarity_weight: Share, **optimiser: Unpack[Optimiser]
    ) -> None:
        super().__init__(parts, **optimiser)
        self.similarity_weight = similarity_weight
        backbone = self.model.backbone
        # The similarity reaches the model through the backbone's weights, if it has any.
        self.compares = bool(list(backbone.parameters()))
        if self.compares:
            self.siamese = Siamese(backbone.width).to(self.graph.device)
        normalise_linear_maps(self)
        if self.compares:
            self.on_similarity = self.adam([*backbone.parameters(), *self.siamese.parameters()])
        self.on_entropy = self.adam(self.model.parameters())
        self.val_views = [view.cached() for view in self._draw_views()]

    def step(self) -> Tensor:
        train, views = self.graph.train, self._draw_views()
        self.on_entropy.zero_grad()
        form = self.model.backbone.linear_form(views)
        similarity = self._step_on_similarity(views, form) if self.compares else 0
        # As in the published method, the backbone keeps that gradient for the second step.
        with parametrize.cached():
            both = form.embeddings(train.rows) if form else self._embeddings(views, train.rows)
            entropy = (1 - self.similarity_weight) * self._entropy(both, train.labels)
        entropy.backward()
        self.on_entropy.step()
        return similarity + entropy.detach()

    def validate(self) -> Tensor:
        val = self.graph.val
        views = [self.augmenter.refresh(view) for view in self.val_views]
        both = self._embeddings(views, val.rows)
        if not self.compares:
            return self._entropy(both, val.labels)
        similarity = self.similarity_weight * self.siamese.evaluate(both).double()
        return similarity + self._entropy(both, val.labels)

    def _step_on_similarity(self, views: list[View], form: LinearForm | None) -> Tensor:
        self.on_similarity.zero_grad()
        with parametrize.cached():
            embeddings = form or [self.model.backbone(view) for view in views]
            similarity = self.similarity_weight * self.siamese(embeddings, self.graph.train.rows)
        similarity.backward()
        if form:  # batch norm cancels this bias, but Adam's weight decay still acts on it
            form.layer.bias.grad = torch.zeros_like(form.layer.bias)
        self.on_similarity.step()
        return similarity.detach()

    def _draw_views(self) -> list[View]:
        return [self.augmenter.view(x) for x in (self.graph.x, self.graph.flipped(self.rng))]

    def _embeddings(self, views: list[View], rows: Tensor) -> Tensor:
        return torch.stack([self.model.backbone(view, rows) for view in views])

    def _entropy(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        return self.task.loss(self.task.scores(self.model.head(embeddings)), labels)
