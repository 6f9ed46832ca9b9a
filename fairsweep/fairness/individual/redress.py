"""REDRESS (Dong et al., 2021): those most like a person should be nearest to it in score."""

from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from fairsweep.components import Count, Positive
from fairsweep.data.similar import Similar
from fairsweep.evaluation.individual import discounts, gains, ideal_dcg, nearest_in_score
from fairsweep.fairness.base import Parts
from fairsweep.fairness.individual.base import IndividualMethod, Penalty


class Lists(NamedTuple):
    """The anchors lie along the last axis, which torch runs through fastest."""

    anchors: Tensor
    others: Tensor  # 2k x anchors: the k nearest in score, then the k most similar
    signs: Tensor  # k x 2k x anchors: 1 if the first of two others is the more similar, or -1
    weights: Tensor  # how far NDCG would move if the two swapped places


class REDRESS(IndividualMethod):
    """Cross-entropy + `weight` x a pairwise ranking loss, on lists that are drawn up now and then.

    As in the paper, a pair counts whichever order it is in. The cosine of two single logits is
    ±1, so outputs are compared by their distance.
    """

    def __init__(
        self,
        parts: Parts,
        *,
        sharpness: Positive,
        anchors: Annotated[int, Field(ge=1, le=100_000)],
        refresh: Count,
        **settings: Any,
    ) -> None:
        super().__init__(parts, **settings)
        self.sharpness, self.anchors, self.refresh = sharpness, anchors, refresh

    def penalty(self, similar: Similar) -> Penalty:
        return Ranking(self, similar)


class Ranking:
    def __init__(self, method: REDRESS, similar: Similar) -> None:
        self.method, self.similar, self.calls = method, similar, 0
        self.ideal = ideal_dcg(similar)
        self.first = method.rng.permutation(len(similar.people))

    def __call__(self, scores: Tensor) -> Tensor:
        """So that epochs compare, validation keeps its anchors, and never uses an aged list."""
        method, due = self.method, self.calls % self.method.refresh == 0
        self.calls += 1
        if due:
            order = method.rng.permutation(self.first) if method.training else self.first
            self.lists = self._lists(scores.detach().cpu().numpy(), order[: method.anchors])
        if due or method.training:
            self.value = self._loss(scores)
        return self.value

    def _loss(self, scores: Tensor) -> Tensor:
        method, (anchors, others, signs, weights) = self.method, self.lists
        z = method.sharpness * scores
        away = (z.index_select(0, others.ravel()).view_as(others) - z[anchors]).abs()
        losses = F.softplus(signs * (away[: len(signs), None] - away))
        return method.weight * torch.dot(weights.ravel(), losses.ravel())

    def _lists(self, scores: np.ndarray, chosen: np.ndarray) -> Lists:
        """A similar person whom the list lacks has a place beyond its end, which earns nothing."""
        similar, graph = self.similar, self.method.graph
        anchors, wanted = similar.people[chosen], similar.nearest[chosen]
        listed = nearest_in_score(scores, anchors)
        others, count = np.hstack([listed, wanted]), listed.shape[1]
        lacking = (wanted[:, :, None] != np.column_stack([listed, anchors])[:, None]).all(2)
        shares = np.nan_to_num(gains(similar, anchors, others) / self.ideal[chosen, None])
        gain, worth = graph.tensor(shares.T.copy()), np.pad(discounts(count), (0, count))
        leads = gain[:count, None] - gain
        moves = graph.tensor(np.triu(worth[:count, None] - worth) / len(anchors))  # each pair once
        weights = leads.abs().mul_(moves[:, :, None])
        weights[:, count:] *= graph.tensor(lacking.T.copy())
        tensor = graph.structure.tensor
        return Lists(tensor(anchors), tensor(others.T.copy()), leads.sign_(), weights)
