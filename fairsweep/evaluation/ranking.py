"""How well scores put the positives first, and where to cut their ranking."""

import numpy as np

from fairsweep.evaluation.influence import Share, padding, undefined
from fairsweep.evaluation.scored import Scored


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    positives, negatives = np.sort(scores[labels]), np.sort(scores[~labels])
    if not (len(positives) and len(negatives)):
        return np.nan
    below, not_above = negatives.searchsorted(positives), negatives.searchsorted(positives, "right")
    return (below.sum() + not_above.sum()) / (2 * len(positives) * len(negatives))


def auc_influence(run: Scored) -> Share:
    """DeLong's method: a node's part is the share of the other class that it is ranked right on."""
    positives, negatives = run.labels.sum(), (~run.labels).sum()
    if not positives or not negatives:
        return undefined(len(run.labels))
    level = run.levels
    counts = (np.bincount(level, weights=side) for side in (run.labels, ~run.labels))
    positives_below, negatives_below = ((count.cumsum() - count / 2)[level] for count in counts)
    right = np.where(run.labels, negatives_below / negatives, 1 - positives_below / positives)
    value = right[run.labels].mean()
    influence = (right - value) / np.where(run.labels, positives, negatives)
    # Swapping two neighbours in the ranking matters little, unless the AUC is close to 0 or 1.
    padded = padding(value, min(positives, negatives)) * (1 - 2 * value) ** 2
    return Share(value, influence, float(padded))


def average_precision(nodes: Scored) -> Share:
    """The mean, over the positives, of the precision among those who score at least as high."""
    total, level = nodes.labels.sum(), nodes.levels
    if not total:
        return undefined(len(nodes.labels))
    positives = np.bincount(level, weights=nodes.labels)
    reached, found = (each[::-1].cumsum()[::-1] for each in (np.bincount(level), positives))
    precision = found / reached
    value = positives @ precision / total
    # A node also counts in the precision of every positive that scores no higher.
    gain, loss = (np.cumsum(positives / reached * each)[level] for each in (1, precision))
    influence = (nodes.labels * (precision[level] - value + gain) - loss) / total
    return Share(value, influence, float(padding(0.0, total)))


def threshold_at(scores: np.ndarray, rate: float) -> float:
    """Between two scores, with as near that share above it as ties allow."""
    levels, counts = np.unique(scores.astype(float), return_counts=True)
    if len(levels) == 1:
        return float(levels[0])
    above = len(scores) - counts.cumsum()[:-1]
    below = np.abs(above - rate * len(scores)).argmin()
    return float(levels[below : below + 2].mean())
