"""Decisions among several classes that give each class to as many nodes as carry it."""

import numpy as np
from scipy.special import logsumexp, softmax

TEMPERATURES = 6.0 ** -np.arange(5)  # in standard deviations of the scores


def at_shares(scores: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores after one offset per class, in units of their spread, and the decisions.

    Both are nodes x classes. Tied nodes share their classes, as the offsets are those of an optimal
    transport whose entropy is cooled until it matters to ties alone.
    """
    carried = counts > 0
    shares, offsets = counts[carried] / counts.sum(), np.zeros(carried.sum())
    centred = scores[:, carried] - scores[:, carried].mean(0)
    centred -= centred.mean(1, keepdims=True)
    spread = centred.std()
    by_class = np.ascontiguousarray(centred.T) / (spread if spread > 1e-9 else np.inf)
    for temperature in TEMPERATURES:
        offsets += temperature * _offsets((by_class + offsets[:, None]) / temperature, shares)
    moved = np.full(scores.shape, -np.inf)
    moved[:, carried] = by_class.T + offsets
    return moved, softmax(moved / TEMPERATURES[-1], axis=1)


def _offsets(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """With which the softmax of classes x nodes has these means."""
    from scipy.optimize import minimize

    def dual(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        moved = logits + offsets[:, None]
        totals = logsumexp(moved, axis=0)
        return totals.mean() - shares @ offsets, np.exp(moved - totals).mean(1) - shares

    def curvature(offsets: np.ndarray) -> np.ndarray:
        chances = softmax(logits + offsets[:, None], axis=0)
        # The constant pins down the offsets' sum, which changes no decision.
        return np.diag(chances.mean(1)) - chances @ chances.T / chances.shape[1] + 1e-3

    start, options = np.zeros(len(shares)), {"gtol": 0.1 / logits.shape[1], "maxiter": 30}
    return minimize(dual, start, jac=True, hess=curvature, method="trust-exact", options=options).x
