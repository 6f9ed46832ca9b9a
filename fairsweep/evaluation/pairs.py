"""The least that a gap can be, from the pair of groups that differ most surely."""

import numpy as np
from scipy.special import ndtri

from fairsweep.evaluation.influence import Contrast


def surest_gap(rates: np.ndarray, noise: np.ndarray, contrast: Contrast, alpha: float) -> float:
    """A gap is at least that of any two groups, however uncertain a tiny third one is.

    `noise` has draws of each rate's error. The pairs share half of `alpha`, by Bonferroni's rule.
    """
    cells = np.flatnonzero(~np.isnan(rates))
    alike = (cells[:, None] - cells) % contrast.kinds == 0
    one, other = np.nonzero(alike & (cells[:, None] != cells))
    squared = ndtri(alpha / 2 / len(one)) ** 2 * np.cov(noise[cells])
    high, low = rates[cells][one], rates[cells][other]
    of_high, of_low, shared = squared[one, one], squared[other, other], squared[one, other]
    if not contrast.ratio:
        return float((high - low - np.sqrt((of_high + of_low - 2 * shared).clip(min=0))).max())
    a, b, c = high**2 - of_high, high * low - shared, low**2 - of_low  # Fieller's interval
    ratios = (b + np.sqrt((b**2 - a * c).clip(min=0)))[a > 0] / a[a > 0]
    return float(1 - ratios.min(initial=1).clip(min=0))
