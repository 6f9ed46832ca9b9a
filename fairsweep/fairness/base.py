"""What the trainer asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from torch import Tensor, nn

from fairsweep.augmenters.base import Augmenter
from fairsweep.backbones.base import Backbone, Model
from fairsweep.backbones.sign import Sign
from fairsweep.components import NonNegative, Positive
from fairsweep.data.dataset import Dataset
from fairsweep.fairness.adam import Adam
from fairsweep.graph.graph import Graph

NewBackbone = Callable[[int], Backbone]  # from the number of features
Loss = Tensor | float
NewAugmenter = Callable[[Graph, np.random.Generator], Augmenter]


class Stage(NamedTuple):
    """One run of the trainer's loop. `start` is called when the stages before it have ended."""

    start: Callable[[], "Method"]
    epochs: int | None = None  # given for a stage that prepares; without, it trains a classifier
    keep_best: bool = True  # whether a stage that prepares goes back to its best epoch


class Method(nn.Module, ABC):
    """Trains `model`. Only the model is kept; a method's other networks serve training alone.

    A class that sets `capturable` itself promises that a GPU can replay its epochs: after the first
    they keep their shapes, change state only in place, and leave every value on the device.
    """

    capturable = False
    warmup_epochs = 0  # so many first epochs are unlike the rest, and are not captured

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

    @classmethod
    def require(cls, data: Dataset, backbone: type[Backbone]) -> None:
        """Raise a `UserError`, before any job starts, if the method cannot run on these."""

    @classmethod
    def capturable_with(cls, backbone: type[Backbone]) -> bool:
        """Override this if the promise does not hold with every capturable backbone."""
        return True

    @classmethod
    def assemble(
        cls,
        graph: Graph,
        backbone: NewBackbone,
        augmenter: NewAugmenter,
        rng: np.random.Generator,
        **settings: Any,
    ) -> Self:
        """Override this if the backbone is to see something other than the graph's features."""
        model = Model(backbone(graph.x.size(1))).to(graph.device)
        if graph.is_blind and isinstance(model.backbone, Sign):
            model.backbone.standardise(graph.view, graph.train.rows)
        return cls(graph, model, augmenter(graph, rng), rng, **settings)

    def stages(self) -> list[Stage]:
        """If several stages train a classifier, their epochs compete for the one selection."""
        return [Stage(lambda: self)]

    @abstractmethod
    def step(self) -> Loss:
        """Train for one epoch, and return the training loss."""

    @abstractmethod
    def validate(self) -> Loss:
        """The validation loss. Called in evaluation mode and without gradients."""

    def helper_parts(self, model: Any) -> tuple[Graph, Model, Augmenter, np.random.Generator]:
        """What builds the method of a preparing stage, which trains `model` without views."""
        return self.graph, model, Augmenter(self.graph, self.rng), self.rng

    def adam(self, parameters: Iterable[nn.Parameter]) -> Adam:
        return Adam(parameters, self.lr, self.weight_decay)

    def decide(self) -> Tensor:
        """The decisions on the training nodes of the unperturbed graph, as 0 and 1."""
        return (self.model(self.graph.view, self.graph.train.rows) > 0).to(self.graph.x.dtype)
