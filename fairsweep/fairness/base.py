"""What the trainer asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from torch import Tensor, nn

from fairsweep.augmenters.base import Augmenter
from fairsweep.backbones.base import Model
from fairsweep.components import NonNegative, Positive
from fairsweep.fairness.adam import Adam
from fairsweep.graph.graph import Graph


class Method(nn.Module, ABC):
    """Trains `model`. Only the model is kept; a method's other networks serve training alone."""

    def __init__(
        self,
        graph: Graph,
        model: Model,
        augmenter: Augmenter,
        rng: np.random.Generator,
        *,
        lr: Positive,
        weight_decay: NonNegative,
    ) -> None:
        super().__init__()
        self.graph, self.model, self.augmenter, self.rng = graph, model, augmenter, rng
        self.lr, self.weight_decay = lr, weight_decay

    @abstractmethod
    def step(self) -> float:
        """Train for one epoch, and return the training loss."""

    @abstractmethod
    def validate(self) -> float:
        """The validation loss. Called in evaluation mode and without gradients."""

    def adam(self, parameters: Iterable[nn.Parameter]) -> Adam:
        return Adam(parameters, self.lr, self.weight_decay)

    def decide(self) -> Tensor:
        """The decisions on the training nodes of the unperturbed graph, as 0 and 1."""
        return (self.model(self.graph.view, self.graph.train.rows) > 0).float()
