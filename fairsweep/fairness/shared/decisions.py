"""A model's real decisions with a smooth gradient, for methods that penalise their gaps.

Shrinking its scores changes no decision, so a model cannot fake a small gap that way.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairsweep.evaluation.classes import smallest_cell
from fairsweep.evaluation.collapse import too_one_sided
from fairsweep.graph.graph import Graph
from fairsweep.graph.repeatable import distinct_indices

COOLING, STEPS = 0.87, 30  # of the temperature at which offsets are fitted, in spreads of scores
CROWD = 0.1  # of all nodes


@dataclass(frozen=True)
class Threshold:
    """Yes or no."""

    positives: int  # among the validation nodes
    rate: float  # the share to approve, or else the base rate
    fixed: bool  # whether that share is set, so that the model's own threshold does not count
    fewest = 0  # a cell must hold more nodes to be compared

    def decisions(self, scores: Tensor, ranked: Tensor, sharpness: float) -> Tensor:
        """A row at the model's threshold, if it counts, and one at the rate among the `ranked`."""
        rank = max(1, round((1 - self.rate) * len(ranked)))
        with distinct_indices():  # ties leave the position open, but not the value
            cut = scores.detach()[ranked].kthvalue(rank).values
        margins = torch.stack([scores - cut] if self.fixed else [scores, scores - cut])
        soft = (sharpness * margins).sigmoid()
        return (soft - soft.detach()) + (margins > 0)

    def chances(self, scores: Tensor, val_labels: Tensor, rows: Tensor, labels: Tensor) -> Tensor:
        """Of a positive label, from a model of balanced labels. Those of `rows` are known."""
        positive = (scores + torch.logit(val_labels.mean())).sigmoid()
        positive[rows] = labels
        return positive

    def weight(self, difference: str) -> float:
        return 1.0

    def collapsed(self, val_scores: Tensor) -> Tensor | bool:
        if self.fixed:
            return False
        return too_one_sided(self.positives, (val_scores > 0).sum(), len(val_scores))


@dataclass(frozen=True)
class Choice:
    """One of several classes. What it returns has a first axis over those that gaps cover."""

    counts: Tensor  # of the validation nodes, by class
    crowd: Tensor  # marks the nodes whose decisions have no gradient, as `crowd_among` does

    @property
    def fewest(self) -> int:
        return smallest_cell(len(self.counts)) - 1

    def compared(self, by_class: Tensor) -> Tensor:
        """As `Scored.compared`."""
        return by_class[1:] if len(by_class) == 2 else by_class

    def decisions(self, scores: Tensor, ranked: Tensor, sharpness: float) -> Tensor:
        """A row of the model's own, and one that gives each class its share of the `ranked`."""
        own = scores.T.contiguous()
        own = own.detach().where(self.crowd, own)
        offsets, temperature = self._offsets(own.detach()[:, ranked])
        soft = (sharpness * torch.stack([own, own + offsets], 1)).softmax(0)
        with torch.no_grad():
            highest = own == own.amax(0)
            real = [highest / highest.sum(0), ((own + offsets) / temperature).softmax(0)]
        return self.compared((soft - soft.detach()) + torch.stack(real, 1))

    def _offsets(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Sinkhorn's steps, at a falling temperature at which only near ties share classes."""
        wanted = (self.counts / self.counts.sum()).log()[:, None]
        offsets = -scores.mean(1, keepdim=True)
        temperature = (scores + offsets).var(0, correction=0).mean().sqrt() + 1e-6
        for _ in range(STEPS):
            temperature = temperature * COOLING
            shares = ((scores + offsets) / temperature).softmax(0).mean(1, keepdim=True)
            offsets = offsets + temperature * (wanted - shares.clamp(min=1e-9).log())
        return offsets, temperature

    def chances(self, scores: Tensor, val_labels: Tensor, rows: Tensor, labels: Tensor) -> Tensor:
        chances = (scores + self.counts.log()).softmax(1).T
        chances[:, rows] = (labels == self._numbers).to(chances.dtype)
        return self.compared(chances)

    def weight(self, difference: str) -> float:
        """Of one class's gap: ΔSP counts as the total variation, and ΔEO as the classes' mean."""
        classes = len(self.counts)
        return 1.0 if classes == 2 else 1 / 2 if difference == "delta_sp" else 1 / classes

    def collapsed(self, val_scores: Tensor) -> Tensor:
        decided = (val_scores.argmax(1) == self._numbers).sum(1)
        return too_one_sided(self.counts, decided, len(val_scores)).any()

    @property
    def _numbers(self) -> Tensor:
        return torch.arange(len(self.counts), device=self.counts.device)[:, None]


def copies(table: np.ndarray) -> np.ndarray:
    """For each row, how many rows equal it."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(table), index=False)
    return hashes.map(hashes.value_counts()).to_numpy()


def crowd_among(table: np.ndarray) -> np.ndarray:
    """Marks the commonest row if it is very common, as that of nodes without links may be.

    Those nodes change class all at once. A smooth gradient would try to spread them over classes.
    """
    counts = copies(table)
    return (table == table[counts.argmax()]).all(1) & (counts >= CROWD * len(table))


def rule_for(graph: Graph, sample: Tensor) -> Threshold | Choice:
    """For the decisions on these nodes."""
    rate, val_labels = graph.task.rate, graph.val.labels
    if graph.task.classes:
        counts = val_labels.cpu().long().bincount(minlength=graph.task.outputs).to(val_labels)
        return Choice(counts, graph.structure.tensor(crowd_among(graph.x[sample].cpu().numpy())))
    positives = int(val_labels.sum())
    return Threshold(positives, rate or positives / len(val_labels), bool(rate))
