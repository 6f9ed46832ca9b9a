"""A direct penalty on the gaps between groups."""

import copy
from dataclasses import replace
from typing import Annotated, Unpack

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from fairsweep.backbones.base import linear
from fairsweep.components import Count, NonNegative, Positive
from fairsweep.evaluation.metrics import ANY_LABEL
from fairsweep.evaluation.objectives import GAPS, ParityGap
from fairsweep.fairness.base import Method, Optimiser, Parts, Stage
from fairsweep.fairness.plain import Balanced
from fairsweep.fairness.shared.decisions import rule_for
from fairsweep.fairness.shared.groups import disclosed
from fairsweep.graph.graph import Graph

ROUNDED_BELOW = 0.02  # the penalty is quadratic in smaller gaps, so that steps settle around zero
COLLAPSE_LOSS = 1.0  # an epoch that gives everyone one decision has no gap, and must not be kept
FEWEST_APPROVED = 0.02  # the smallest rate that a gap is taken relative to
RANKED = 2048  # nodes from which the threshold at the base rate is read
GROUP_EPOCHS = 100  # at most; the ridge, and no early stop, keeps that estimator smooth


class Penalty(Balanced):
    """Cross-entropy + `weight` x the gaps over a sample of the nodes that are not held out.

    A network can close the gaps of a sample by learning who in it is in which group, which does
    nothing for new people. So a first stage estimates the groups, and a node counts mostly by its
    chances of being in each. ΔEO and ΔFPR also need labels. A second stage trains the model without
    the penalty, and its probabilities stand in for the labels that it has not seen.
    """

    capturable, tasks = True, ANY_LABEL

    def __init__(
        self,
        parts: Parts,
        *,
        weight: NonNegative,
        gap: ParityGap,
        sharpness: Positive,
        ridge: NonNegative,
        smoothing: Annotated[float, Field(ge=0, lt=1)],
        group_ridge: NonNegative,
        group_sample: Count,
        estimator_epochs: Count,
        **optimiser: Unpack[Optimiser],
    ) -> None:
        # It reads no held-out group, whatever the protocol, and nor does its augmenter.
        super().__init__(replace(parts, graph=parts.graph.blind()), **optimiser)
        graph = self.graph
        self.weight, self.gap, self.sharpness = weight, gap, sharpness
        self.smoothing, self.group_ridge = smoothing, group_ridge
        self.estimator_epochs = estimator_epochs
        self.weight_decay += ridge / len(graph.train.rows)
        nn.init.zeros_(self.model.head.weight)  # an early epoch then holds no random direction
        self.sample, self.members, ranked = _sample(graph, group_sample, self.rng)
        self.ranked = graph.structure.tensor(ranked)
        self.rule = rule_for(graph, self.sample)
        self.train_rows, self.val_rows = (
            torch.cat([part.rows, self.sample]) for part in (graph.train, graph.val)
        )

    def stages(self) -> list[Stage]:
        groups = GroupEstimator(self)
        epochs = min(GROUP_EPOCHS, self.estimator_epochs)
        first = [Stage(lambda: groups, epochs, keep_best=False)] if self.smoothing else []
        if GAPS[self.gap].differences == ("delta_sp",):
            everyone = torch.ones_like(self.sample)
            return [*first, Stage(lambda: self._comparing(groups.chances(), [everyone]))]
        start = [parameter.detach().clone() for parameter in self.parameters()]
        parts = self.parts.preparing(self.model)
        estimator = Balanced(parts, lr=self.lr, weight_decay=self.weight_decay)
        second = Stage(lambda: estimator, self.estimator_epochs)
        return [*first, second, Stage(lambda: self._anew(start, groups.chances()))]

    @torch.no_grad()
    def _anew(self, start: list[Tensor], chances: Tensor) -> Method:
        graph = self.graph
        scores, train = self.model.eval()(graph.view), graph.train
        positive = self.rule.chances(scores, graph.val.labels, train.rows, train.labels)
        for parameter, value in zip(self.parameters(), start, strict=True):
            parameter.copy_(value)
        among = {"delta_eo": positive[..., self.sample]}
        among["delta_sp"] = torch.ones_like(among["delta_eo"])
        among["delta_fpr"] = 1 - among["delta_eo"]
        return self._comparing(chances, [among[each] for each in GAPS[self.gap].differences])

    def _comparing(self, chances: Tensor, populations: list[Tensor]) -> Method:
        """`contrasts` turns decisions into each group's rate less the mean rate, for each gap.

        A population may have a first axis over classes, which `contrasts` then has too.
        """
        smoothed, contrasts, shares = self.members.lerp(chances, self.smoothing), [], []
        for name, among in zip(GAPS[self.gap].differences, populations, strict=False):
            cells = [members * among.unsqueeze(-2) for members in (self.members, smoothed)]
            present = cells[0].sum(-1) > self.rule.fewest
            exact, smooth = (_contrast(members, present.unsqueeze(-1)) for members in cells)
            # Smoothing shrinks a gap, most of all where the estimator has learnt nothing of a
            # group. The least-squares fit to the exact contrast gives it back its size.
            size = (exact * smooth).sum(-1) / smooth.square().sum(-1).clamp(min=1e-20)
            contrasts.append(size.unsqueeze(-1) * smooth)
            shares.append(self.rule.weight(name) * F.normalize(present.to(size), p=1, dim=-1))
        self.contrasts, self.shares = torch.cat(contrasts, -2), torch.cat(shares, -1)
        return self

    def step(self) -> Tensor:
        scores = self.model(self.augmenter.view(self.graph.x), self.train_rows)
        own, sampled = scores.tensor_split([len(self.graph.train.rows)])
        return self.optimizer.descend(self.loss(own, self.graph.train) + self.penalty(sampled))

    def validate(self) -> Tensor:
        scores = self.model(self.graph.view, self.val_rows)
        own, sampled = scores.tensor_split([len(self.graph.val.rows)])
        loss = (self.loss(own, self.graph.val) + self.penalty(sampled)).double()
        return loss + COLLAPSE_LOSS * self.rule.collapsed(own)

    def penalty(self, scores: Tensor) -> Tensor:
        """The gaps at the task's rate, or else their mean as the model decides and at base rate."""
        decisions = self.rule.decisions(scores, self.ranked, self.sharpness)
        gaps = decisions @ self.contrasts.mT
        sizes = F.smooth_l1_loss(gaps, torch.zeros_like(gaps), reduction="none", beta=ROUNDED_BELOW)
        if GAPS[self.gap].ratio:  # the same gap weighs more, the fewer are approved
            approved = decisions.detach()[:, self.ranked].mean(1, keepdim=True)
            sizes = sizes / (2 * approved.clamp(min=FEWEST_APPROVED))
        return (self.weight * sizes.mean(-2)).flatten() @ self.shares.expand_as(
            gaps[..., 0, :]
        ).flatten()


class GroupEstimator(Method):
    """Learns the groups of a penalty's sample, with a copy of its untrained backbone."""

    capturable = True

    def __init__(self, penalty: Penalty) -> None:
        model = copy.deepcopy(penalty.model)
        model.head = linear(model.backbone.width, len(penalty.members)).to(penalty.graph.device)
        decay = penalty.group_ridge / len(penalty.sample) ** 0.5  # as chance correlations shrink
        super().__init__(penalty.parts.preparing(model), lr=penalty.lr, weight_decay=decay)
        self.sample, self.members = penalty.sample, penalty.members
        self.prior = self.members.mean(1, keepdim=True).clamp(min=1e-9).log()  # spared the decay
        self.optimizer = self.adam(model.parameters())

    def step(self) -> Tensor:
        return self.optimizer.descend(-(self.members * self._log_chances()).sum(0).mean())

    def validate(self) -> Tensor:
        raise NotImplementedError("it keeps its last epoch")

    @torch.no_grad()
    def chances(self) -> Tensor:
        """Groups x the sample."""
        return self.eval()._log_chances().exp()

    def _log_chances(self) -> Tensor:
        head = self.model.head
        scores = self.model.backbone.read_out(self.graph.view, head.weight, head.bias, self.sample)
        return (scores.T + self.prior).log_softmax(0)


def _contrast(members: Tensor, present: Tensor) -> Tensor:
    means = present * members / members.sum(-1, keepdim=True).clamp(min=1e-20)
    overall = means.sum(-2, keepdim=True) / present.sum(-2, keepdim=True).clamp(min=1)
    return 2 * present * (means - overall)


def _sample(graph: Graph, most: int, rng: np.random.Generator) -> tuple[Tensor, Tensor, np.ndarray]:
    """Up to `most` nodes per group; groups x those nodes; and positions that stand for all."""
    known = disclosed(graph, None, rng).rows.cpu().numpy()
    everyone = [known[graph.groups[known] == group] for group in range(graph.group_count)]
    rows = np.sort(np.concatenate([rng.permutation(group)[:most] for group in everyone]))
    stands_for = np.array([max(1, len(group) / most) for group in everyone])[graph.groups[rows]]
    evenly = (np.arange(RANKED) + 0.5) / RANKED * stands_for.sum()
    members = graph.groups[rows] == np.arange(graph.group_count)[:, None]
    ranked = stands_for.cumsum().searchsorted(evenly)
    return graph.structure.tensor(rows), graph.tensor(members), ranked
