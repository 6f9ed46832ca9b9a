"""GUIDE (Song et al., 2022): little individual bias, and as much of it in each group."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fairsweep.backbones.base import Width
from fairsweep.components import Count, NonNegative
from fairsweep.data.similar import Similar
from fairsweep.fairness.base import Method, Parts, Stage
from fairsweep.fairness.individual.attention import Attending, AttendingModel, Neighbours
from fairsweep.fairness.individual.base import IndividualMethod, Penalty, Sample
from fairsweep.fairness.individual.inform import Differences
from fairsweep.fairness.plain import Balanced
from fairsweep.settings import Section

FEWEST = 10  # people from whom a group's bias is taken; fewer would steer training by chance
SMALL = 1e-6  # added to what may be zero, before it divides
PIECES = 16


class GUIDE(IndividualMethod):
    """A plain model is trained and frozen. Attention over similar people then learns on top of it.

    Its loss is InFoRM's + `balance` x ((U_g / U_h - 1)² + (U_h / U_g - 1)²), averaged over the
    pairs of groups, where U is the mean squared difference of a group's people to similar ones.
    U is taken on the scores' ranks, as the reported bias is.
    """

    def __init__(
        self,
        parts: Parts,
        *,
        balance: NonNegative,
        width: Width,
        neighbours: Neighbours,
        stored: Sample,
        plain_epochs: Count,
        **settings: Any,
    ) -> None:
        graph = parts.graph.blind()
        plain = Balanced(
            replace(parts, graph=graph), lr=settings["lr"], weight_decay=settings["weight_decay"]
        )
        shape = Attending(
            width=width, neighbours=neighbours, sensitive_columns=graph.sensitive_columns
        )
        model = AttendingModel(plain.model.backbone, shape, graph.task)
        super().__init__(parts.preparing(model), **settings)
        self.attending, self.plain, self.balance = model, plain, balance
        self.most_stored, self.plain_epochs = stored, plain_epochs

    @classmethod
    def needs_groups(cls, settings: Section) -> bool:
        return True

    def stages(self) -> list[Stage]:
        return [Stage(lambda: self.plain, self.plain_epochs), Stage(self._frozen)]

    @torch.no_grad()
    def _frozen(self) -> Method:
        graph, model = self.graph, self.attending.eval()
        rows = self.draw(graph.not_held_out, self.most_stored)
        self.plain.requires_grad_(False).zero_grad()
        model.store(graph.view, graph.structure.tensor(rows))
        sides = (self.in_training, self.in_validation)
        self.heard = {people: model.heard(graph.view, people.rows) for people in sides}
        return self

    def step(self) -> Tensor:
        scores = self.attending.attend(self.heard[self.in_training])
        return self.optimizer.descend(self.total(scores, self.in_training))

    def validate(self) -> Tensor:
        return self.total(self.attending.attend(self.heard[self.in_validation]), self.in_validation)

    def penalty(self, similar: Similar) -> Penalty:
        graph, differences = self.graph, Differences(self.graph, similar)
        groups, totals = graph.groups.copy(), similar.pairs.sum(1)
        groups[graph.val.rows.cpu().numpy()] = graph.val.groups.cpu().numpy()
        members = groups[similar.rows] == np.arange(graph.group_count)[:, None]
        members = members[members[:, similar.people].sum(1) >= FEWEST]
        means = graph.tensor(members / (members @ totals)[:, None])
        factor = self.weight / (2 * float(totals.sum()))
        balance = self.balance / max(1, math.comb(len(members), 2))

        def penalty(scores: Tensor) -> Tensor:
            of_scores, of_ranks = differences(torch.stack([scores, _ranks(scores)]))
            biases = means @ of_ranks + SMALL
            return (
                factor * of_scores.sum() + balance * (biases[:, None] / biases - 1).square().sum()
            )

        return penalty


def _ranks(scores: Tensor) -> Tensor:
    """From 0 to 1, and with a gradient: they rise in straight lines between some quantiles."""
    values = scores.detach().cpu().numpy()
    places = np.linspace(0, len(values) - 1, PIECES + 1).round().astype(int)
    knots = np.sort(values)[places]
    piece = knots[1:-1].searchsorted(values)
    low, width, piece = (
        torch.as_tensor(each, dtype=scores.dtype, device=scores.device)
        for each in (knots[piece], np.diff(knots)[piece] + SMALL, piece)
    )
    return (piece + (scores - low) / width) / PIECES
