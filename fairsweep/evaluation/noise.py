"""How much of a gap between groups their sizes can tell from chance."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fairsweep.evaluation.groups import GroupRates, by_class
from fairsweep.evaluation.margins import ALPHA

TYPICAL_GAP = 5.0  # points; a difference whose standard error is as large counts half


class Weighed(NamedTuple):
    points: float  # what is left of the gaps once their noise is discounted
    shown: bool  # whether some two groups differ beyond chance


def weighed(groups: Iterable[GroupRates], differences: Sequence[str]) -> Weighed:
    """Each pair of groups has its own error, so a tiny one neither makes a gap nor hides one.

    A difference counts in full only well beyond its error, and hardly at all within it.
    """
    listed = {str(place): group for place, group in enumerate(groups)}
    layers = list(by_class(listed).values()) or [listed]
    layers = layers[1:] if len(layers) == 2 else layers  # as `Scored.compared`
    found = [
        [_weighed(layer.values(), name, len(differences) * len(layers)) for layer in layers]
        for name in differences
    ]
    points = sum((max(each.points for each in classes) for classes in found), 0.0)
    return Weighed(points, any(each.shown for classes in found for each in classes))


def _weighed(groups: Iterable[GroupRates], name: str, tests: int) -> Weighed:
    counted = [(rate, n) for rate, n in (_rate(group, name) for group in groups) if n]
    if len(counted) < 2:
        return Weighed(0.0, False)
    rates, sizes = np.array(counted, dtype=float).T
    padded = (rates * sizes + 200) / (sizes + 4)  # Agresti and Coull: 0 of 5 is not certain
    variances = padded * (100 - padded) / sizes
    one, other = np.triu_indices(len(rates), 1)
    gaps, errors = abs(rates[one] - rates[other]), np.sqrt(variances[one] + variances[other])
    trust = TYPICAL_GAP**2 / (TYPICAL_GAP**2 + errors**2)
    points = float((trust * (np.hypot(gaps, errors) - errors)).max())
    return Weighed(points, bool((gaps > -ndtri(ALPHA / 2 / len(gaps) / tests) * errors).any()))


def _rate(group: GroupRates, metric: str) -> tuple[float | None, int]:
    """And the number of people behind it, which is 0 for a metric that is no such difference."""
    nodes, positives = group["nodes"] or 0, group["positives"] or 0
    rate, count = {
        "delta_sp": (group["positive_rate"], nodes),
        "delta_eo": (group["true_positive_rate"], positives),
        "delta_fpr": (group["false_positive_rate"], nodes - positives),
    }.get(metric, (None, 0))
    return rate, 0 if rate is None else count
