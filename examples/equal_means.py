"""A method from outside the package: `fairness=equal_means`."""

from typing import Unpack

import torch
from torch import Tensor

from fairsweep.components import NonNegative
from fairsweep.fairness.base import Optimiser, Parts
from fairsweep.fairness.plain import Plain
from fairsweep.graph.graph import Part


class EqualMeans(Plain):
    """Cross-entropy, plus the spread of the groups' mean probabilities."""

    def __init__(
        self, parts: Parts, *, strength: NonNegative, **optimiser: Unpack[Optimiser]
    ) -> None:
        super().__init__(parts, **optimiser)
        self.strength = strength

    def loss(self, scores: Tensor, part: Part) -> Tensor:
        groups, probabilities = part.groups, scores.sigmoid()  # a group is -1 where unknown
        means = torch.stack([probabilities[groups == g].mean() for g in groups.unique() if g >= 0])
        return super().loss(scores, part) + self.strength * (means.max() - means.min())
