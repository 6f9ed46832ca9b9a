"""Cross-entropy and nothing else: the baseline."""

from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.fairness.adam import Adam
from fairsweep.fairness.base import Method
from fairsweep.graph.graph import Part


class Plain(Method):
    """Trains on one view per epoch, and validates on the unperturbed graph."""

    @cached_property
    def optimizer(self) -> Adam:
        return self.adam(self.parameters())

    def loss(self, scores: Tensor, part: Part) -> Tensor:
        """Override this to add a penalty. `part` is `graph.train` or `graph.val`."""
        weights = self._val_weights if part is self.graph.val else None
        return F.binary_cross_entropy_with_logits(scores, part.labels, weights)

    @cached_property
    def _val_weights(self) -> Tensor:
        """Give each label the share that it has in training.

        The benchmarks train on balanced labels and validate on unbalanced ones. Unweighted, the
        loss would favour an untrained model that happens to lean towards the commoner label.
        """
        labels = self.graph.val.labels
        wanted, found = self.graph.train.labels.mean(), labels.mean()
        return torch.where(labels > 0, wanted / found, (1 - wanted) / (1 - found))

    def step(self) -> float:
        train = self.graph.train
        loss = self.loss(self.model(self.augmenter.view(self.graph.x), train.rows), train)
        return self.optimizer.descend(loss)

    def validate(self) -> float:
        val = self.graph.val
        return self.loss(self.model(self.graph.view, val.rows), val).item()
