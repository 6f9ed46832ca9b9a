"""What these methods share: whose scores they compare, and one loss on those."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Unpack

import numpy as np
from pydantic import Field
from torch import Tensor

from fairsweep.components import NonNegative
from fairsweep.data.dataset import Dataset
from fairsweep.data.similar import CLOSEST, ByFeatures, ByList, Similar
from fairsweep.errors import UserError
from fairsweep.fairness.base import Optimiser, Parts
from fairsweep.fairness.plain import Balanced
from fairsweep.graph.graph import Graph, Part
from fairsweep.settings import Section

Sample = Annotated[int, Field(gt=CLOSEST, le=100_000)]
Penalty = Callable[[Tensor], Tensor]  # from the scores of a `Similar`'s rows


class Compared:
    """Labelled people and similar ones, who are scored together."""

    def __init__(self, graph: Graph, part: Part, similar: Similar, penalty: Penalty | None) -> None:
        labelled = part.rows.cpu().numpy()
        rows, tensor = np.union1d(labelled, similar.rows), graph.structure.tensor
        self.part, self.penalty, self.rows = part, penalty, tensor(rows)
        self.labelled, self.similar = (
            tensor(rows.searchsorted(r)) for r in (labelled, similar.rows)
        )


class IndividualMethod(Balanced):
    """Cross-entropy + a penalty on the scores of similar people.

    It trains on people who are not held out, under either protocol: a penalty on the very people
    who are measured would say little of new ones. Validation people are compared among themselves.
    """

    def __init__(
        self, parts: Parts, *, weight: NonNegative, sample: Sample, **optimiser: Unpack[Optimiser]
    ) -> None:
        super().__init__(replace(parts, graph=parts.graph.blind()), **optimiser)
        self.weight, self.sample = weight, sample

    @classmethod
    def needs_groups(cls, settings: Section) -> bool:
        return False

    @classmethod
    def require(cls, data: Dataset, backbone: type) -> None:
        rows = np.union1d(data.rows("train"), data.rows("none"))
        if data.similar_pairs is not None and not len(ByList(data.similar_pairs, rows).people):
            raise UserError(
                "this method needs similar pairs to learn from, and each pair in "
                "dataset.similar_pairs has a validation or test person"
            )

    @cached_property
    def in_training(self) -> Compared:
        return self._compared(self.graph.train, self.graph.not_held_out)

    @cached_property
    def in_validation(self) -> Compared:
        return self._compared(self.graph.val, self.graph.val.rows.cpu().numpy())

    def _compared(self, part: Part, rows: np.ndarray) -> Compared:
        graph = self.graph
        if graph.similar_pairs is None:
            x, sample = graph.x.cpu().numpy(), self.draw(rows, self.sample)
            similar: Similar = ByFeatures(x, graph.sensitive_columns, sample)
        else:
            similar = ByList(graph.similar_pairs, rows)
        penalty = self.penalty(similar) if len(similar.people) else None
        return Compared(graph, part, similar, penalty)

    def draw(self, rows: np.ndarray, most: int) -> np.ndarray:
        """Some of those that have attributes."""
        return np.sort(self.rng.permutation(rows[self.graph.observed[rows]])[:most])

    @abstractmethod
    def penalty(self, similar: Similar) -> Penalty:
        """Weighted, for the people of training and again for those of validation."""

    def step(self) -> Tensor:
        scores = self.model(self.augmenter.view(self.graph.x), self.in_training.rows)
        return self.optimizer.descend(self.total(scores, self.in_training))

    def validate(self) -> Tensor:
        return self.total(self.model(self.graph.view, self.in_validation.rows), self.in_validation)

    def total(self, scores: Tensor, people: Compared) -> Tensor:
        loss = self.loss(scores.index_select(0, people.labelled), people.part)
        if people.penalty is None:
            return loss
        return loss + people.penalty(scores.index_select(0, people.similar))
