"""One of several classes, for each node."""

import copy
import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairsweep.evaluation.scored import PROBABILITY_OF, SCORE_OF
from fairsweep.tasks.base import Array, Task


class Classes(Task):
    """A score is a row with a logit for each class. Labels and decisions are positions in it."""

    name, has_classes = "classes", True

    def among(self, classes: Sequence[str]) -> Self:
        task = copy.copy(self)
        task.classes, task.outputs = tuple(classes), len(classes)
        return task

    def scores(self, outputs: Tensor) -> Tensor:
        return outputs

    def loss(
        self, scores: Tensor, labels: Tensor, weights: Tensor | None = None, reduction: str = "mean"
    ) -> Tensor:
        losses = -(scores.mT.log_softmax(-2) * self.members(labels)).sum(-2)
        losses = losses if weights is None else weights * losses
        return losses if reduction == "none" else getattr(losses, reduction)()

    def members(self, labels: Tensor) -> Tensor:
        """Classes x nodes, which torch reduces much faster than a short last axis."""
        numbers = torch.arange(self.outputs, device=labels.device)
        return (labels == numbers[:, None]).to(torch.get_default_dtype())

    def weights(self, labels: Tensor, like: Tensor | None = None) -> Tensor:
        shares = 1 / self.outputs if like is None else self.members(like).mean(1)
        return (shares / self.members(labels).mean(1))[labels.long()]

    def probabilities(self, scores: Tensor) -> Tensor:
        return scores.softmax(-1)

    def decisions(self, scores: Array) -> Array:
        return scores.argmax(-1)

    def outcomes(self, scores: Tensor) -> Tensor:
        return self.members(self.decisions(scores)).T.to(scores.dtype)

    def truth(self, labels: np.ndarray) -> np.ndarray:
        return labels.astype(int)

    def towards(self, scores: Array, decisions: Array) -> Array:
        return scores[np.arange(len(scores)), decisions] - scores.mean(-1)

    def shown(self, labels: np.ndarray) -> Any:
        """By name. Whole numbers stay numbers, so that they equal those of the user's table."""
        names = pd.array([*map(int, self.classes)] if are_numbers(self.classes) else self.classes)
        return names.take(labels.astype(int), allow_fill=True)

    def columns(self, scores: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
        decisions = self.decisions(scores)
        decided = np.arange(len(scores)), decisions
        each = {
            prefix + name: column
            for prefix, values in ((PROBABILITY_OF, probabilities), (SCORE_OF, scores))
            for name, column in zip(self.classes, values.T, strict=True)
        }
        own = {"score": scores[decided], "probability": probabilities[decided]}
        return {**own, "decision": self.shown(decisions), **each}


def are_numbers(classes: Sequence[str]) -> bool:
    return all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in classes)
