"""NIFTY (Agarwal, Lakkaraju and Zitnik, 2021): agree across a view and its counterfactual."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parametrize

from fairsweep.backbones.base import linear
from fairsweep.components import Share
from fairsweep.fairness.base import Method
from fairsweep.fairness.spectral import normalise_linear_maps
from fairsweep.graph.view import View, select


class Nifty(Method):
    """Each epoch takes one step on the views' similarity and one on their cross-entropy."""

    def __init__(self, *parts: Any, similarity_weight: Share, **settings: Any) -> None:
        super().__init__(*parts, **settings)
        self.similarity_weight = similarity_weight
        width = self.model.backbone.width
        self.projector = nn.Sequential(
            *(linear(width, width), nn.BatchNorm1d(width), nn.ReLU(inplace=True)),
            *(linear(width, width), nn.BatchNorm1d(width)),
        )
        self.predictor = nn.Sequential(linear(width, width), nn.BatchNorm1d(width))
        self.prediction = nn.Sequential(nn.ReLU(), linear(width, width))
        normalise_linear_maps(self)
        self.to(self.graph.device)
        siamese = (self.model.backbone, self.projector, self.predictor, self.prediction)
        self.siamese = self.adam(nn.ModuleList(siamese).parameters())
        self.supervised = self.adam(self.model.parameters())
        self._parameter_list = list(self.parameters())
        self.val_views = [view.kept() for view in self._draw_views()]

    def step(self) -> float:
        train, views = self.graph.train, self._draw_views()
        for parameter in self._parameter_list:
            parameter.grad = None
        with parametrize.cached():
            embeddings = [self.model.backbone(view) for view in views]
            similarity = self.similarity_weight * self._disagreement(embeddings, train.rows)
        similarity.backward()
        self.siamese.step()
        # As in the published method, the backbone keeps that gradient for the second step.
        with parametrize.cached():
            embeddings = [self.model.backbone(view, train.rows) for view in views]
            entropy = (1 - self.similarity_weight) * self._entropy(embeddings, train.labels)
        entropy.backward()
        self.supervised.step()
        return similarity.item() + entropy.item()

    def validate(self) -> float:
        val = self.graph.val
        views = [self.augmenter.refresh(view) for view in self.val_views]
        with parametrize.cached():
            embeddings = [self.model.backbone(view, val.rows) for view in views]
            similarity = self.similarity_weight * self._disagreement(embeddings, None)
            return (similarity + self._entropy(embeddings, val.labels)).item()

    def _draw_views(self) -> list[View]:
        return [self.augmenter.view(x) for x in (self.graph.x, self.graph.flipped(self.rng))]

    def _disagreement(self, embeddings: list[Tensor], rows: Tensor | None) -> Tensor:
        """Batch norm sees every row that is passed in; all that follows it sees only `rows`."""
        projected = [self.projector(view) for view in embeddings]
        predicted = torch.cat([select(self.predictor(view), rows) for view in projected])
        opposite = torch.cat([select(view.detach(), rows) for view in reversed(projected)])
        return -F.cosine_similarity(self.prediction(predicted), opposite).mean()

    def _entropy(self, embeddings: list[Tensor], labels: Tensor) -> Tensor:
        scores = self.model.head(torch.cat(embeddings)).view(2, -1)
        return F.binary_cross_entropy_with_logits(scores, labels.expand_as(scores))
