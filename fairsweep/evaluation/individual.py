"""Do similar people get similar scores? Each person's part in the metrics, and their values."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from fairsweep.data.similar import LISTED, Similar
from fairsweep.evaluation.influence import Contrast, Rates, Run, Share, of_mean, of_ratio, undefined
from fairsweep.evaluation.scored import Scored

RATIO = Contrast(ratio=True)


def parts(similar: Similar, scores: np.ndarray) -> dict[str, np.ndarray]:
    """Of each of `similar.people`, from the scores of `similar.rows`. Equal scores give none."""
    if not len(similar.people) or not np.ptp(scores):
        return {}
    weights = similar.pairs.sum(1)[similar.people]
    return {
        "individual_bias": _distances(similar, _ranks(scores))[similar.people] / weights,
        "similar_weight": weights,
        "ndcg": _ndcg(similar, scores),
        "ndcg_random": _random_ndcg(similar),
    }


def _ranks(scores: np.ndarray) -> np.ndarray:
    """No stretching of some scores changes them. Ties share their mean."""
    _, levels, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - sizes / 2)[levels]


def _distances(similar: Similar, values: np.ndarray) -> np.ndarray:
    """Each person's weighted sum of squared differences, where any two people's mean is 1."""
    person, other = (pairs := similar.pairs.tocoo()).coords
    squares = pairs.data * (values[person] - values[other]) ** 2
    return np.bincount(person, squares, len(values)) / (2 * values.var(ddof=1))


def nearest_in_score(scores: np.ndarray, people: np.ndarray) -> np.ndarray:
    """For each, the LISTED others whose scores are nearest, in order. Ties fall at random."""
    count = min(LISTED, len(scores) - 1)
    shuffled = np.random.default_rng(0).permutation(len(scores))
    order, places = shuffled[scores[shuffled].argsort(kind="stable")], np.empty_like(shuffled)
    places[order] = np.arange(len(order))
    window = places[people, None] + np.outer(np.arange(1, count + 1), [1, -1]).ravel()
    others = order.take(window, mode="clip")
    away = np.abs(scores[others] - scores[people, None])
    away[(window < 0) | (window >= len(order))] = np.inf
    return np.take_along_axis(others, away.argsort(1, kind="stable")[:, :count], 1)


def gains(similar: Similar, people: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.exp2(similar.similarity(people, others)) - 1


def discounts(count: int) -> np.ndarray:
    return 1 / np.log2(np.arange(count) + 2)


@lru_cache(maxsize=2)
def ideal_dcg(similar: Similar) -> np.ndarray:
    """NaN for a person who is like nobody."""
    best = gains(similar, similar.people, similar.nearest) @ discounts(similar.nearest.shape[1])
    return np.where(best > 0, best, np.nan)


def _ndcg(similar: Similar, scores: np.ndarray) -> np.ndarray:
    found = gains(similar, similar.people, nearest_in_score(scores.astype(float), similar.people))
    return np.minimum(found @ discounts(found.shape[1]) / ideal_dcg(similar), 1)


@lru_cache(maxsize=2)
def _random_ndcg(similar: Similar) -> np.ndarray:
    return _ndcg(similar, np.random.default_rng(1).random(len(similar.rows)))


def individual_bias(nodes: Scored) -> Share:
    """It stops at 1, which is a random model's."""
    biases, weights = _weighted(nodes)
    share = _counting_twice(nodes, of_ratio(biases * weights, weights))
    return replace(share, value=np.minimum(share.value, 1))


def ndcg(nodes: Scored) -> Share:
    return _counting_twice(nodes, of_mean(nodes.parts["ndcg"]))


def random_ndcg(nodes: Scored) -> Share:
    return _counting_twice(nodes, of_mean(nodes.parts["ndcg_random"]))


def bias_ratio(nodes: Scored) -> float:
    """The lowest group's individual bias over the highest's."""
    return _group_biases(nodes, int(nodes.groups.max(initial=-1)) + 1).value


def bias_ratio_influence(run: Run) -> Rates:
    return _group_biases(run, run.group_count)


def _group_biases(nodes: Scored, count: int) -> Rates:
    biases, weights = _weighted(nodes)
    rates, padding, influence = np.full(count, np.nan), np.zeros(count), np.zeros(len(biases))
    for group in range(count):
        members = weights * (nodes.groups == group)
        share = _counting_twice(nodes, of_ratio(biases * members, members))
        rates[group], padding[group] = share.value, share.padding
        influence += share.influence
    return Rates(rates, influence, padding, np.zeros(len(biases)), np.zeros(count), RATIO)


def _weighted(nodes: Scored) -> tuple[np.ndarray, np.ndarray]:
    """The people's biases, and weights whose sum is their number."""
    biases, weights = (np.nan_to_num(nodes.parts[n]) for n in ("individual_bias", "similar_weight"))
    return biases, weights * np.count_nonzero(weights) / (weights.sum() or 1)


def _counting_twice(nodes: Scored, own: Share) -> Share:
    """A score counts in its person's own term, and in those of others.

    One score for everyone treats all alike and tells nobody apart, so it is not measured.
    """
    if (nodes.scores == nodes.scores[:1]).all():
        return undefined(len(nodes.scores))
    return replace(own, influence=2 * own.influence)
