"""FairRF (Zhao et al., 2021): keep predictions uncorrelated with the related columns."""

from typing import Any

from torch import Tensor

from fairsweep.augmenters.related import Beta, RelatedColumns
from fairsweep.components import NonNegative, Share
from fairsweep.fairness.plain import Plain
from fairsweep.graph.graph import Part


class FairRF(Plain):
    """Cross-entropy + η Σ λ R, where R is a column's covariance with the probabilities."""

    capturable = True

    def __init__(
        self, *parts: Any, eta: NonNegative, tau: Share, beta: Beta, **settings: Any
    ) -> None:
        super().__init__(*parts, **settings)
        self.eta = eta
        self.related = RelatedColumns(self.graph, tau, beta)

    def loss(self, scores: Tensor, part: Part) -> Tensor:
        loss = super().loss(scores, part)
        if not self.related:
            return loss
        dependence = self.related.dependence(scores.sigmoid(), part)
        loss = loss + self.eta * dependence @ self.related.weights.to(scores.dtype, copy=True)
        if self.training:
            self.related.reweigh(dependence)
        return loss
