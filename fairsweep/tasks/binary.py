"""Yes or no, for each node."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.tasks.base import Array, Task


class Binary(Task):
    """A score is one logit."""

    name, outputs = "binary", 1

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs.squeeze(-1)

    def loss(
        self, scores: Tensor, labels: Tensor, weights: Tensor | None = None, reduction: str = "mean"
    ) -> Tensor:
        labels = labels.expand_as(scores)
        return F.binary_cross_entropy_with_logits(scores, labels, weights, reduction=reduction)

    def weights(self, labels: Tensor, like: Tensor | None = None) -> Tensor:
        share, found = 0.5 if like is None else like.mean(), labels.mean()
        return torch.where(labels > 0, share / found, (1 - share) / (1 - found))

    def probabilities(self, scores: Tensor) -> Tensor:
        return scores.sigmoid()

    def decisions(self, scores: Array) -> Array:
        if self.rate is None:
            return scores > 0
        ordered = np.sort(scores) if isinstance(scores, np.ndarray) else scores.sort().values
        refused = min(round((1 - self.rate) * len(scores)), len(scores) - 1)
        return scores > ordered[max(refused, 1) - 1]


BINARY = Binary()
