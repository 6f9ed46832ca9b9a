"""How far probabilities lie from the rates that they claim."""

import numpy as np

from fairsweep.evaluation.influence import Share, padding, undefined
from fairsweep.evaluation.scored import Scored

BINS = 10  # of equal width, as in scikit-learn's `calibration_curve`
CLEAR = 3.0  # standard errors, beyond which noise no longer adds to the size of a bin's error


def calibration_error(nodes: Scored) -> Share:
    """The distance between a bin's mean probability and its rate, averaged over the nodes."""
    chances, count = nodes.parts["probability"], len(nodes.labels)
    if not count or np.isnan(chances).any():
        return undefined(count)
    bins = np.linspace(0, 1, BINS + 1)[1:-1].searchsorted(chances)
    residuals = nodes.labels - chances
    errors = np.bincount(bins, residuals)
    value = np.abs(errors).sum() / count
    influence = (np.copysign(1, errors)[bins] * residuals - value) / count
    seen, claimed = (np.bincount(bins, each) for each in (residuals**2, chances * (1 - chances)))
    noise = np.sqrt(np.maximum(seen, claimed))
    bias = np.sqrt(2 / np.pi) * noise[np.abs(errors) < CLEAR * noise].sum() / count
    return Share(value, influence, float(padding(0.0, count)), bias)
