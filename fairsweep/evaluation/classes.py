"""Metrics over several classes, each of which is taken against the rest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairsweep.evaluation.influence import (
    DIFFERENCE,
    ClassRates,
    Contrast,
    Run,
    Share,
    of_rates,
    undefined,
)
from fairsweep.evaluation.scored import Scored

Rate = Callable[[Scored], tuple[np.ndarray, np.ndarray | bool]]  # the values, and who counts

SMALLEST_CELL = 20  # nodes; the rate of fewer is uncertain by over 20 points, and joins no gap
SHUFFLES = 400


@dataclass(frozen=True)
class OverClasses(Contrast):
    """The largest of the classes' gaps, or their mean. A class without rates has no part in it."""

    classes: int = 1

    @property
    def kinds(self) -> int:
        return self.classes

    def gap(self, rates: np.ndarray) -> np.ndarray:
        low, high = (pick.reduce(self.by_group(rates)) for pick in (np.fmin, np.fmax))
        return (np.nanmean if self.mean else np.nanmax)(high - low, axis=0)

    def value(self, rates: np.ndarray) -> float:
        return np.nan if np.isnan(rates).all() else float(self.gap(rates))


def macro(term: Callable[[Scored], Share], *, both: bool = False) -> Callable[[Scored], Share]:
    """The mean over the classes for which `term` is defined. Of two, the second's unless `both`."""

    def mean(nodes: Scored) -> Share:
        sides = nodes.sides if both else nodes.compared
        shares = [share for share in map(term, sides) if not np.isnan(share.value)]
        if len(shares) < min(len(sides), 2):
            return undefined(len(nodes.labels))
        return Share(
            float(np.mean([share.value for share in shares])),
            np.mean([share.influence for share in shares], axis=0),
            float(np.linalg.norm([share.padding for share in shares])) / len(shares),
            float(np.mean([share.bias for share in shares])),
        )

    return mean


def class_rates(
    nodes: Scored, rate: Rate, *, at_base_rate: bool = False, mean: bool = False
) -> ClassRates:
    """Each class's rate in each group, for their gap."""
    count = nodes.group_count if isinstance(nodes, Run) else nodes.groups.max(initial=0) + 1
    sides, layers = (nodes.at_base_rate if at_base_rate else nodes).compared, []
    for side in sides:
        columns = (side.labels, side.scores, side.groups, side.decisions)
        run, (values, among) = Run(*columns, np.arange(len(side.labels)), count), rate(side)
        layers.append(of_rates(run, values, _counted(nodes, among), at_base_rate, DIFFERENCE))
    return ClassRates(layers, OverClasses(classes=len(sides), mean=mean))


def by_chance(nodes: Scored, *, within_classes: bool) -> Share:
    """The mean ΔSP once the groups are shuffled, or the mean ΔEO once they are within classes."""
    from scipy.stats import random_table

    rng, gaps = np.random.default_rng(0), []
    for side in nodes.compared if within_classes else [nodes]:
        if (counted := _counted(nodes, side.labels if within_classes else True)).any():
            sizes, decided = (
                np.sort(np.unique(each[counted], return_counts=True)[1])
                for each in (nodes.groups, side.decisions)
            )
            if len(decided) == 1:
                gaps.append(np.zeros(SHUFFLES))
                continue
            tables = random_table.rvs(sizes, decided, size=SHUFFLES, random_state=rng)
            gaps.append(np.ptp(tables / sizes[:, None], axis=1).max(axis=1))
    if not gaps:
        return undefined(len(nodes.labels))
    return Share(float(np.max(gaps, axis=0).mean()), np.zeros(len(nodes.labels)), 0.0)


def smallest_cell(classes: int) -> int:
    """Two classes have the gaps of a binary task, which leave out no cell."""
    return SMALLEST_CELL if classes > 2 else 1


def _counted(nodes: Scored, among: np.ndarray | bool) -> np.ndarray:
    """Those in cells that are large enough, if there are two such cells to compare."""
    known = among & (nodes.groups >= 0)
    sizes = np.bincount(nodes.groups[known], minlength=nodes.groups.max(initial=0) + 1)
    large = sizes >= smallest_cell(len(nodes.classes))
    return known & large[nodes.groups] & (large.sum() > 1)
