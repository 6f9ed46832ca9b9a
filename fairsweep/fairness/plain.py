"""Cross-entropy and nothing else: the baseline."""

from functools import cached_property

from torch import Tensor

from fairsweep.evaluation.metrics import ANY_LABEL
from fairsweep.fairness.base import Loss, Method
from fairsweep.fairness.shared.adam import Adam
from fairsweep.graph.graph import Part
from fairsweep.settings import Section


class Plain(Method):
    """Trains on one view per epoch, and validates on the unperturbed graph."""

    capturable, tasks = True, ANY_LABEL

    @classmethod
    def needs_groups(cls, settings: Section) -> bool:
        return cls is not Plain

    @cached_property
    def optimizer(self) -> Adam:
        return self.adam(self.parameters())

    def loss(self, scores: Tensor, part: Part) -> Tensor:
        """Override this to add a penalty. `part` is `graph.train` or `graph.val`."""
        return self.task.loss(scores, part.labels, self._weights.get(part))

    @cached_property
    def _weights(self) -> dict[Part, Tensor]:
        """In validation, give each label the share that it has in training.

        The benchmarks train on balanced labels and validate on unbalanced ones. Unweighted, the
        loss would favour an untrained model that happens to lean towards the commoner label.
        """
        train, val = self.graph.train, self.graph.val
        return {val: self.task.weights(val.labels, like=train.labels)}

    def step(self) -> Loss:
        train = self.graph.train
        loss = self.loss(self.model(self.augmenter.view(self.graph.x), train.rows), train)
        return self.optimizer.descend(loss)

    def validate(self) -> Loss:
        val = self.graph.val
        return self.loss(self.model(self.graph.view, val.rows), val)


class Balanced(Plain):
    """All labels weigh the same, so that giving everyone the commonest does not pay."""

    @cached_property
    def _weights(self) -> dict[Part, Tensor]:
        return {part: self.task.weights(part.labels) for part in (self.graph.train, self.graph.val)}
