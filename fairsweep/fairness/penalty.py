"""A direct penalty on ΔSP, ΔEO or both."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.components import Count, NonNegative, Positive
from fairsweep.evaluation.metrics import too_one_sided
from fairsweep.evaluation.objectives import GAP_PARTS, Gap
from fairsweep.fairness.base import Method, Stage
from fairsweep.fairness.plain import Balanced
from fairsweep.graph.graph import Graph
from fairsweep.graph.repeatable import distinct_indices

ROUNDED_BELOW = 0.02  # the penalty is quadratic in smaller gaps, so that steps settle around zero
COLLAPSE_LOSS = 1.0  # an epoch that gives everyone one decision has no gap, and must not be kept
RANKED = 2048  # nodes from which the threshold at the base rate is read


class Penalty(Balanced):
    """Cross-entropy + `weight` x the gaps over a sample of all nodes, labelled or not.

    ΔEO needs labels. A model fits its training labels too well for those to tell, so a first stage
    trains it without the penalty, and its probabilities stand in for the labels it has not seen.
    """

    capturable = True

    def __init__(
        self,
        *parts: Any,
        weight: NonNegative,
        gap: Gap,
        sharpness: Positive,
        ridge: NonNegative,
        group_sample: Count,
        estimator_epochs: Count,
        **settings: Any,
    ) -> None:
        super().__init__(*parts, **settings)
        graph = self.graph
        self.weight, self.gap, self.sharpness = weight, gap, sharpness
        self.estimator_epochs = estimator_epochs
        self.weight_decay += ridge / len(graph.train.rows)
        nn.init.zeros_(self.model.head.weight)  # an early epoch then holds no random direction
        self.sample, self.members, ranked = _sample(graph, group_sample, self.rng)
        self.ranked = graph.structure.tensor(ranked)
        self._val_positives = int(graph.val.labels.sum())
        self.base_rate = self._val_positives / len(graph.val.rows)
        self.train_rows, self.val_rows = (
            torch.cat([part.rows, self.sample]) for part in (graph.train, graph.val)
        )

    def stages(self) -> list[Stage]:
        if "delta_eo" not in GAP_PARTS[self.gap]:
            return [Stage(lambda: self._comparing([self.members]))]
        start = [parameter.detach().clone() for parameter in self.parameters()]
        parts = self.helper_parts(self.model)
        estimator = Balanced(*parts, lr=self.lr, weight_decay=self.weight_decay)
        return [Stage(lambda: estimator, self.estimator_epochs), Stage(lambda: self._anew(start))]

    @torch.no_grad()
    def _anew(self, start: list[Tensor]) -> Method:
        graph = self.graph
        log_odds = torch.logit(graph.val.labels.mean())  # training on balanced labels leaves it out
        positive = (self.model.eval()(graph.view) + log_odds).sigmoid()
        positive[graph.train.rows] = graph.train.labels
        for parameter, value in zip(self.parameters(), start, strict=True):
            parameter.copy_(value)
        among = {"delta_sp": self.members, "delta_eo": self.members * positive[self.sample]}
        return self._comparing([among[part] for part in GAP_PARTS[self.gap]])

    def _comparing(self, populations: list[Tensor]) -> Method:
        """`contrasts` turns decisions into each group's rate less the mean rate, for each gap."""
        present = [members[members.sum(1) > 0] for members in populations]
        means = [members / members.sum(1, keepdim=True) for members in present]
        self.contrasts = torch.cat([2 * (mean - mean.mean(0)) for mean in means])
        self.shares = torch.cat([mean.new_ones(len(mean)) / len(mean) for mean in means])
        return self

    def step(self) -> Tensor:
        scores = self.model(self.augmenter.view(self.graph.x), self.train_rows)
        own, sampled = scores.tensor_split([len(self.graph.train.rows)])
        return self.optimizer.descend(self.loss(own, self.graph.train) + self.penalty(sampled))

    def validate(self) -> Tensor:
        scores = self.model(self.graph.view, self.val_rows)
        own, sampled = scores.tensor_split([len(self.graph.val.rows)])
        loss = (self.loss(own, self.graph.val) + self.penalty(sampled)).double()
        return loss + COLLAPSE_LOSS * too_one_sided(self._val_positives, (own > 0).sum(), len(own))

    def penalty(self, scores: Tensor) -> Tensor:
        """The mean of the gaps at the model's threshold and at the base rate.

        Its value is that of the real decisions, which a model cannot fake by shrinking its scores.
        Only its gradient comes from a sigmoid.
        """
        rank = max(1, round((1 - self.base_rate) * len(self.ranked)))
        with distinct_indices():  # ties leave the position open, but not the value
            cut = scores.detach()[self.ranked].kthvalue(rank).values
        margins = torch.stack([scores, scores - cut])
        soft = (self.sharpness * margins).sigmoid()
        gaps = F.linear((soft - soft.detach()) + (margins > 0), self.contrasts)
        sizes = F.smooth_l1_loss(gaps, torch.zeros_like(gaps), reduction="none", beta=ROUNDED_BELOW)
        return self.weight * sizes.mean(0) @ self.shares


def _sample(graph: Graph, most: int, rng: np.random.Generator) -> tuple[Tensor, Tensor, np.ndarray]:
    """Up to `most` nodes per group; groups x those nodes; and positions that stand for all."""
    everyone = [np.flatnonzero(graph.groups == group) for group in range(graph.group_count)]
    rows = np.sort(np.concatenate([rng.permutation(group)[:most] for group in everyone]))
    stands_for = np.array([max(1, len(group) / most) for group in everyone])[graph.groups[rows]]
    evenly = (np.arange(RANKED) + 0.5) / RANKED * stands_for.sum()
    members = graph.groups[rows] == np.arange(graph.group_count)[:, None]
    ranked = stands_for.cumsum().searchsorted(evenly)
    return graph.structure.tensor(rows), graph.tensor(members), ranked
