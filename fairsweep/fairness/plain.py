"""Cross-entropy and nothing else: the baseline."""

from functools import cached_property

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
        return F.binary_cross_entropy_with_logits(scores, part.labels)

    def step(self) -> float:
        train = self.graph.train
        loss = self.loss(self.model(self.augmenter.view(self.graph.x), train.rows), train)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def validate(self) -> float:
        val = self.graph.val
        return self.loss(self.model(self.graph.view, val.rows), val).item()
