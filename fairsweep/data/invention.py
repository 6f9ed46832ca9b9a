"""Edges for a table without links: whether to invent them, and the graph that has them."""

from dataclasses import replace

import numpy as np
from scipy.special import log_softmax

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset
from fairsweep.data.similarity import Lookup, Similarity, link_neighbours
from fairsweep.data.splits import NONE, TRAIN, VAL

TRIAL_ROWS = 4000  # the most of each split, and of the unlabelled, that take part in the trial
TRIAL_VALUES = 10**6  # the same in rows x features
FEWEST = 30  # of each label, in training and in validation; fewer show nothing clearly
LEAST_GAIN = 0.01  # of AUC
STANDARD_ERRORS = 2.5


def with_invented_edges(dataset: Dataset, points: np.ndarray, *, asked: bool) -> Dataset:
    """Link the people who are fitted on, if that is `asked` for or clearly helps.

    `points` has a row for each node with attributes. Test people then link as newcomers do.
    """
    rule, rows = Similarity(**dataset.encoding["similarity"]), np.flatnonzero(dataset.observed)
    present, why = dataset.present[rows], "as asked"
    members, newcomers = rows[present], rows[~present]
    if not asked:
        gain, error = gain_from_edges(dataset, members, points[present], rule)
        if gain < max(LEAST_GAIN, STANDARD_ERRORS * error):
            rule.neighbours, rule.use_sensitive = 0, False
            return replace(
                dataset,
                encoding=dataset.encoding | {"similarity": rule.model_dump()},
                reading=dataset.reading
                | {"edges": "as edges by similarity do not clearly help (see dataset.neighbours)"},
            )
        why = f"as they added {100 * gain:.1f} points of validation AUC in a trial"
    pairs, lookup = link_neighbours(points[present], dataset.ids[members], rule)
    pairs = members[pairs]
    if lookup:
        lookup["members"] = members[lookup["members"]]
        row, member = Lookup(lookup, rule).links(points[~present])
        pairs = np.hstack([pairs, [newcomers[row], member]])
    return replace(
        dataset,
        adjacency=Adjacency.from_pairs(pairs, len(dataset.ids)),
        reading=dataset.reading | {"edges": f"built by similarity, {why}"},
        lookup=lookup,
    )


def gain_from_edges(
    dataset: Dataset, rows: np.ndarray, points: np.ndarray, rule: Similarity
) -> tuple[float, float]:
    """The validation AUC that neighbours' features add to a quick model, and its standard error.

    `points` are those of the `rows`. Test people among them take no part.
    """
    rng, split = np.random.default_rng(0), dataset.split[rows]
    most = min(TRIAL_ROWS, TRIAL_VALUES // points.shape[1])
    sample = np.concatenate(
        [rng.permutation(np.flatnonzero(split == part))[:most] for part in (TRAIN, VAL, NONE)]
    )
    rows, points, split = rows[sample], points[sample].astype(float), split[sample]
    labels, train, val = dataset.labels[rows], split == TRAIN, split == VAL
    each_label = range(len(dataset.class_names) or 2)
    if min((part & (labels == c)).sum() for part in (train, val) for c in each_label) < FEWEST:
        return 0.0, 0.0
    pairs, _ = link_neighbours(points, dataset.ids[rows], rule)
    links = Adjacency.from_pairs(pairs, len(rows)).matrix.astype(float)
    own = dataset.x[rows] if dataset.encoding["scale"] else points
    alone, linked = (
        _best_placements(x, labels, train, val)
        for x in (own, np.hstack([own, links @ own / links.sum(1)[:, None]]))
    )
    gains = [after - before for before, after in zip(alone, linked, strict=True)]
    variances = np.reshape([each.var(ddof=1) / len(each) for each in gains], (-1, 2))
    return _auc(gains), np.sqrt(variances.sum(1)).mean()  # as if the classes' errors were one


def _best_placements(
    x: np.ndarray, labels: np.ndarray, train: np.ndarray, val: np.ndarray
) -> list[np.ndarray]:
    """Of the better of a logistic regression and boosted trees, which need no edges for curves."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    learners = (
        LogisticRegression(C=0.1, max_iter=1000),
        HistGradientBoostingClassifier(max_iter=50, max_depth=4, max_bins=32, random_state=0),
    )
    with threadpool_limits(1):  # so that every machine decides alike
        scores = [each.fit(x[train], labels[train]).decision_function(x[val]) for each in learners]
    return max((_by_class(each, labels[val]) for each in scores), key=_auc)


def _by_class(scores: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """The two `_placements` of yes or no, or of each class against the rest."""
    if scores.ndim == 1:
        return _placements(scores, labels)
    logs = log_softmax(scores, axis=1).T
    return [part for at, own in enumerate(logs) for part in _placements(own, labels == at)]


def _auc(placements: list[np.ndarray]) -> float:
    return float(np.mean([each.mean() for each in placements[::2]]))


def _placements(scores: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """By label, the share of the other label that each person is rightly ranked against.

    The mean of either is the AUC (DeLong et al., 1988).
    """
    from scipy.stats import rankdata

    ranks, positive = rankdata(scores), labels == 1
    below = [(ranks[own] - rankdata(scores[own])) / (~own).sum() for own in (positive, ~positive)]
    return [below[0], 1 - below[1]]
