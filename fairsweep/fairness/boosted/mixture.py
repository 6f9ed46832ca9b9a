"""Close the gaps of a score, given each node's estimated chance of being in each group.

Every group has a line over the label's logit, and a node's score is the lines' mean under its
chances. Shifts alone are the known optimum for parity at one threshold (Menon and Williamson,
2018). The slopes serve a second gap, or a second threshold.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit

from fairsweep.data.dataset import UNKNOWN
from fairsweep.evaluation.objectives import GAPS
from fairsweep.evaluation.ranking import threshold_at

# By difference, the labels of those among whom the groups' rates are compared.
AMONG = {"delta_sp": (UNKNOWN, 0, 1), "delta_eo": (1,), "delta_fpr": (0,)}

# The sigmoid that stands for a decision has a width, in standard deviations of the score. It
# narrows with the noise, or a group whose scores are squeezed within it would seem to have no gap.
WIDEST, NARROWING = 0.15, 6.0  # the latter over the root of the number of nodes
HALF_TRUSTED = 500  # nodes from which a group's rate counts half, as its noise is then 2 points
SCALE = 15.0  # at which a weight of 1 leaves of a gap about as much as the noise
RIDGE = 100.0  # towards one line for all, over the number of labels
GUARD = 0.25  # of the weight goes to the gaps at the base rate, by which nobody is decided
PASSES = 3  # in which the share above zero settles
FLATTEST = 0.02  # slope: for no one may a likelier positive label lower the score

Rates = list[tuple[float, float]]  # shares to choose, each with its part of the weight


class Lines(NamedTuple):
    """By group. With classes, each group has a row of lines, one for each."""

    slopes: np.ndarray
    shifts: np.ndarray

    def inputs(self, logits: np.ndarray) -> np.ndarray:
        """What the lines run over, from the trees' logits."""
        return log_softmax(logits, 1) if self.slopes.ndim == 2 else logits[:, 1]

    def scores(self, logits: np.ndarray, chances: np.ndarray) -> np.ndarray:
        return (chances @ self.slopes) * logits + chances @ self.shifts


def balanced(labels: np.ndarray, groups: int = 1) -> Lines:
    """The plain model, with zero at the threshold for balanced accuracy."""
    return Lines(np.ones(groups), np.full(groups, -logit(labels[labels != UNKNOWN].mean())))


@dataclass(frozen=True)
class Sample:
    """Nodes with estimates that were made without them. A label or a group may be UNKNOWN."""

    logits: np.ndarray
    chances: np.ndarray  # nodes x groups
    labels: np.ndarray
    groups: np.ndarray


class Tradeoff:
    """Balanced cross-entropy + `weight` x the squared gaps among those who rank highest.

    The gaps are taken at fixed shares, so that choosing nearly everyone, or no one, closes none.
    """

    def __init__(self, sample: Sample, gap: str, weight: float) -> None:
        labels, count = sample.labels, sample.chances.shape[1]
        self.weight, self.plain = weight, np.concatenate(balanced(labels, count))
        self.terms = np.hstack([sample.chances * sample.logits[:, None], sample.chances])
        self.positive, labelled = labels == 1, labels != UNKNOWN
        self.balance = sum(side / side.sum() / 2 for side in (self.positive, labels == 0))
        self.ridge, self.base_rate = RIDGE / labelled.sum(), self.positive[labelled].mean()
        populations = (np.isin(labels, AMONG[name]) for name in GAPS[gap].differences)
        self.contrasts = np.vstack(
            [contrasts_of(sample.groups, each, count) for each in populations]
        )

    def best(self, rate: float | None) -> Lines:
        """For the top `rate`. Without one, for the base rate and for the share above zero."""
        if rate:
            return Lines(*self._minimum(self.plain, [(rate, 1.0)]).reshape(2, -1))
        lines = self.plain
        for _ in range(PASSES):
            share = np.clip((self.terms @ lines > 0).mean(), 0.01, 0.99)
            lines = self._minimum(lines, [(share, 1 - GUARD), (self.base_rate, GUARD)])
        slopes, shifts = lines.reshape(2, -1)
        return Lines(slopes, shifts - threshold_at(self.terms @ lines, share))

    def _minimum(self, start: np.ndarray, rates: Rates) -> np.ndarray:
        count = len(start) // 2
        bounds = [(FLATTEST, None)] * count + [(None, None)] * count
        return minimize(self.loss, start, (rates,), "L-BFGS-B", jac=True, bounds=bounds).x

    def loss(self, lines: np.ndarray, rates: Rates) -> tuple[float, np.ndarray]:
        """With its gradient. `lines` holds the slopes, and then the shifts."""
        scores = self.terms @ lines
        loss = self.balance @ (np.logaddexp(0, scores) - self.positive * scores)
        gradient = self.balance * (expit(scores) - self.positive)
        for rate, part in rates:
            # Where few are chosen, or nearly all, gaps are small in points and no less unfair.
            weight = part * self.weight * SCALE / max(rate * (1 - rate), 0.01)
            size, slope = self._squared_gaps(scores, rate)
            loss, gradient = loss + weight * size, gradient + weight * slope
        apart = (lines.reshape(2, -1) - lines.reshape(2, -1).mean(1, keepdims=True)).ravel()
        return loss + self.ridge * apart @ apart, gradient @ self.terms + 2 * self.ridge * apart

    def _squared_gaps(self, scores: np.ndarray, rate: float) -> tuple[float, np.ndarray]:
        """With the gradient in the scores. No gap can be hidden by shrinking them."""
        centred = scores - scores.mean()
        variance = centred.var() + 1e-12
        width = min(WIDEST, NARROWING / len(scores) ** 0.5) * variance**0.5
        margins = _above_cut(scores / width, rate)
        decisions = expit(margins)
        density, gaps = decisions * (1 - decisions), self.contrasts @ decisions
        slope = 2 * gaps @ self.contrasts * density
        slope -= slope.sum() * density / density.sum()  # the cut moves with the scores near it
        return gaps @ gaps, slope / width - (slope @ margins) / variance * centred / len(scores)


def _above_cut(scores: np.ndarray, rate: float) -> np.ndarray:
    """The scores less the cut at which the mean of their sigmoids is `rate`."""
    cut = np.quantile(scores, 1 - rate)
    for _ in range(20):
        decisions = expit(scores - cut)
        step = (decisions.mean() - rate) / (decisions @ (1 - decisions) / len(scores) + 1e-12)
        cut += np.clip(step, -1, 1)
        if abs(step) < 1e-6:
            break
    return scores - cut


def contrasts_of(groups: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """From decisions to each group's rate less the mean rate, shrunk where the group is small."""
    members = (groups == np.arange(count)[:, None]) & among
    sizes = members.sum(1, keepdims=True)
    rates, trust = members / np.maximum(sizes, 1), sizes / (sizes + HALF_TRUSTED)
    return trust**0.5 * (rates - (trust * rates).sum(0) / max(trust.sum(), 1e-12))
