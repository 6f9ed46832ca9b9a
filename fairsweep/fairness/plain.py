"""Cross-entropy and nothing else: the baseline."""

from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.fairness.adam import Adam
from fairsweep.fairness.base import Loss, Method
from fairsweep.graph.graph import Part


class Plain(Method):
    """Trains on one view per epoch, and validates on the unperturbed graph."""

    capturable = True

    @cached_property
    def optimizer(self) -> Adam:
        return self.adam(self.parameters())

    def loss(self, scores: Tensor, part: Part) -> Tensor:
        """Override this to add a penalty. `part` is `graph.train` or `graph.val`."""
        return F.binary_cross_entropy_with_logits(scores, part.labels, self._weights.get(part))

    @cached_property
    def _weights(self) -> dict[Part, Tensor]:
        """In validation, give each label the share that it has in training.

        The benchmarks train on balanced labels and validate on unbalanced ones. Unweighted, the
        loss would favour an untrained model that happens to lean towards the commoner label.
        """
        return {self.graph.val: _towards(self.graph.train.labels.mean(), self.graph.val.labels)}

    def step(self) -> Loss:
        train = self.graph.train
        loss = self.loss(self.model(self.augmenter.view(self.graph.x), train.rows), train)
        return self.optimizer.descend(loss)

    def validate(self) -> Loss:
        val = self.graph.val
        return self.loss(self.model(self.graph.view, val.rows), val)


class Balanced(Plain):
    """Both labels weigh the same, so that giving everyone the commoner one does not pay."""

    @cached_property
    def _weights(self) -> dict[Part, Tensor]:
        return {part: _towards(0.5, part.labels) for part in (self.graph.train, self.graph.val)}


def _towards(share: Tensor | float, labels: Tensor) -> Tensor:
    """Weights under which the positive nodes make up this share."""
    found = labels.mean()
    return torch.where(labels > 0, share / found, (1 - share) / (1 - found))
