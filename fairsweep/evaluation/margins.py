"""95% intervals for one rate of one model, such as a group's."""

import numpy as np
from scipy.special import ndtri
from typing_extensions import TypedDict

from fairsweep.evaluation.influence import Share

ALPHA = 0.05
Z = -ndtri(ALPHA / 2)


class Interval(TypedDict):
    """In percent."""

    low: float
    high: float


def wilson(hits: int, count: int) -> Interval:
    centre = (hits + Z**2 / 2) / (count + Z**2)
    margin = Z * np.sqrt(hits / count * (count - hits) + Z**2 / 4) / (count + Z**2)
    return _percent(centre - margin if hits else 0, centre + margin if hits < count else 1)


def around(share: Share) -> Interval:
    margin = Z * np.hypot(np.linalg.norm(share.influence), share.padding)
    return _percent(share.value - share.bias - margin, share.value + margin)


def _percent(low: float, high: float) -> Interval:
    return {"low": 100 * max(float(low), 0.0), "high": 100 * min(float(high), 1.0)}
