"""What every task provides."""

import copy
from abc import ABC, abstractmethod
from typing import ClassVar, Self, TypeVar

import numpy as np
from torch import Tensor

from fairsweep.data.dataset import Dataset

Array = TypeVar("Array", np.ndarray, Tensor)


class Task(ABC):
    """Scores have one entry, or one row, per example."""

    name: ClassVar[str]  # as methods list it in `tasks`
    outputs: int  # of the head
    rate: float | None = None  # while a model is fitted: the share of examples to approve

    def at(self, rate: float | None) -> Self:
        task = copy.copy(self)
        task.rate = rate
        return task

    @abstractmethod
    def examples(self, dataset: Dataset, split: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows of a split's examples, and their labels."""

    @abstractmethod
    def scores(self, outputs: Tensor) -> Tensor:
        """From the head's outputs, which lie along the last axis."""

    @abstractmethod
    def loss(
        self, scores: Tensor, labels: Tensor, weights: Tensor | None = None, reduction: str = "mean"
    ) -> Tensor:
        """`scores` may have a first axis more than usual, over several views."""

    @abstractmethod
    def weights(self, labels: Tensor, like: Tensor | None = None) -> Tensor:
        """Under which the labels have the shares that they have in `like`, or else equal ones."""

    @abstractmethod
    def probabilities(self, scores: Tensor) -> Tensor: ...

    @abstractmethod
    def decisions(self, scores: Array) -> Array:
        """With a `rate`, that share of these scores is approved."""
