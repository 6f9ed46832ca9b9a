"""The mixture's lines for several classes: each group has one over each class's log-probability."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from fairsweep.data.dataset import UNKNOWN
from fairsweep.evaluation.objectives import GAPS
from fairsweep.fairness.boosted.mixture import (
    FLATTEST,
    GUARD,
    RIDGE,
    SCALE,
    Lines,
    Sample,
    contrasts_of,
)
from fairsweep.fairness.shared.decisions import Choice, crowd_among

STEPS, LR = 120, 0.05
SHARPNESS = 3.0  # of the softmax that gives decisions a gradient
MARGIN = 4 / 3  # over the fewest whom a class must get, so that other people see no collapse either
ENOUGH, SHORTAGE = 0.5, 10.0  # of a class's people, below which giving it to fewer costs this
RANKED = 2048  # nodes from which the offsets at the base rate are read


def balanced_classes(labels: np.ndarray, groups: int = 1) -> Lines:
    """The plain model, which decides for balanced accuracy."""
    counts = np.bincount(labels[labels != UNKNOWN])
    shifts = np.tile(-np.log(counts / counts.sum()), (groups, 1))
    return Lines(np.ones_like(shifts), shifts)


class ClassTradeoff:
    """Balanced cross-entropy + `weight` x the squared gaps of the real decisions, by class."""

    def __init__(self, sample: Sample, gap: str, weight: float) -> None:
        labels, count = sample.labels, sample.chances.shape[1]
        self.weight, self.plain = weight, _tensor(np.stack(balanced_classes(labels, count)))
        self.logits, self.chances = _tensor(sample.logits.T), _tensor(sample.chances.T)
        members = labels == np.arange(len(self.logits))[:, None]
        counts = members.sum(1)
        self.rule = Choice(_tensor(counts), torch.as_tensor(crowd_among(sample.logits)))
        self.wary = replace(self.rule, counts=MARGIN * self.rule.counts)
        self.ridge = RIDGE / counts.sum()
        self.balance = _tensor(members / counts[:, None] / len(counts))
        self.labelled = torch.as_tensor(labels != UNKNOWN)
        self.ranked = torch.linspace(0, len(labels) - 1, RANKED).long()
        # A rare class's gap in decisions is small in points, and no less unfair.
        populations = {
            "delta_sp": (np.ones_like(members), counts.sum() / counts / len(counts)),
            "delta_eo": (members, np.full(len(counts), 4 / len(counts) ** 2)),
        }
        contrasts = [
            [
                size**0.5 * contrasts_of(sample.groups, each, count)
                for each, size in zip(*both, strict=True)
            ]
            for both in (populations[name] for name in GAPS[gap].differences)
        ]
        compared = self.rule.compared(_tensor(np.concatenate(contrasts, axis=1)))
        self.contrasts = compared * (len(counts) ** 2 / len(compared)) ** 0.5

    def best(self, rate: None) -> Lines:
        """The best that gradient steps pass without a collapse, as real decisions move in jumps."""
        lines = self.plain.clone().requires_grad_()
        optimizer, lowest, best = torch.optim.Adam([lines]), math.inf, self.plain
        for step in range(STEPS):
            optimizer.param_groups[0]["lr"] = LR * (1 - step / STEPS)
            optimizer.zero_grad()
            slopes, shifts = lines.mT @ self.chances
            scores = slopes * self.logits + shifts
            (loss := self.loss(lines, scores)).backward()
            if loss.item() < lowest and not self.wary.collapsed(scores.T[self.labelled]):
                lowest, best = loss.item(), lines.detach().clone()
            optimizer.step()
            lines.data[0].clamp_(min=FLATTEST)
        return Lines(*best.double().numpy())

    def loss(self, lines: Tensor, scores: Tensor) -> Tensor:
        entropy = -(self.balance * scores.log_softmax(0)).sum()
        decisions = self.rule.decisions(scores.T, self.ranked, SHARPNESS)
        own, guard = (decisions @ self.contrasts.mT).square().sum((0, 2))
        # A class that hardly anyone gets has no gap, so the steps would head for a collapse.
        given = decisions[:, 0, self.labelled].sum(1) / self.rule.compared(self.rule.counts)
        unfair = own.lerp(guard, GUARD) + SHORTAGE * (ENOUGH - given).relu().square().sum()
        apart = (lines - lines.mean(1, keepdim=True)).square().sum() / len(scores)
        return entropy + self.weight * SCALE * unfair + self.ridge * apart


def _tensor(array: np.ndarray) -> Tensor:
    return torch.as_tensor(np.ascontiguousarray(array), dtype=torch.get_default_dtype())
