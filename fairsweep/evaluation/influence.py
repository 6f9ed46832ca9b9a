"""How much each node moves each metric of one run, from which its sampling error follows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from fairsweep.evaluation.metrics import decisions_at_rate

PSEUDO_NODES = 3  # imagined dissenters, without which a rate of 0 or 1 would look certain


@dataclass(frozen=True)
class Run:
    """One run's nodes in one split. Runs that are read together share node and group numbers."""

    nodes: np.ndarray
    groups: np.ndarray  # -1 where unknown
    group_count: int
    labels: np.ndarray
    decisions: np.ndarray
    scores: np.ndarray
    cf: np.ndarray
    consistency: np.ndarray
    _terms: "dict[str, Share | Rates]" = field(default_factory=dict, init=False, repr=False)

    def term(self, metric: str) -> "Share | Rates":
        """Kept, since a baseline's runs are compared again and again."""
        if metric not in self._terms:
            self._terms[metric] = INFLUENCES[metric](self)
        return self._terms[metric]

    @cached_property
    def people(self) -> np.ndarray:
        return np.stack([self.nodes, self.labels, self.groups])[:, np.argsort(self.nodes)]


@dataclass(frozen=True)
class Share:
    """A metric between 0 and 1. Its variance is the sum of the squares of the other two fields."""

    value: float
    influence: np.ndarray
    padding: float


@dataclass(frozen=True)
class Rates:
    """The group rates behind a gap. A node's influence is on the rate of its own group.

    Where the threshold is set from the data, each node also adds `approvals` to the number of
    positive decisions, and each of those moves the groups' rates by `slopes`.
    """

    rates: np.ndarray  # NaN for a group without nodes
    influence: np.ndarray
    padding: np.ndarray
    approvals: np.ndarray
    slopes: np.ndarray

    @property
    def value(self) -> float:
        known = self.rates[~np.isnan(self.rates)]
        return float(np.ptp(known)) if len(known) > 1 else np.nan


class Numbering:
    """Numbers for a table's nodes and groups, by which other tables can be read too."""

    def __init__(self, nodes: pd.DataFrame) -> None:
        self._ids = nodes["node"].array
        self._numbers, self._distinct = pd.factorize(nodes["node"])
        self.group_names = list(pd.factorize(nodes["group"], sort=True)[1])

    def nodes(self, ids: pd.Series) -> np.ndarray:
        """-1 for a node that the first table lacks."""
        return self._numbers if ids.array.equals(self._ids) else self._distinct.get_indexer(ids)

    def groups(self, names: pd.Series) -> np.ndarray:
        """-1 where unknown, and -2 for a group that the first table lacks."""
        codes, distinct = pd.factorize(names)
        known = {name: number for number, name in enumerate(self.group_names)}
        return np.array([*(known.get(name, -2) for name in distinct), -1])[codes]


def read_runs(
    nodes: pd.DataFrame, keys: list[str], numbering: Numbering | None = None
) -> tuple[pd.DataFrame, list[Run]]:
    """Cut one split's rows of a predictions table into runs, and list their `keys`, -1 for none."""
    numbering = numbering or Numbering(nodes)
    columns = {
        "nodes": numbering.nodes(nodes["node"]),
        "groups": numbering.groups(nodes["group"]),
        "labels": nodes["label"].to_numpy(bool),
        "decisions": nodes["decision"].to_numpy(bool),
        "scores": nodes["score"].to_numpy(float),
        "cf": nodes["cf"].to_numpy(float, na_value=np.nan),
        "consistency": nodes["consistency"].to_numpy(float, na_value=np.nan),
    }
    seeds = np.stack([nodes[key].to_numpy(np.int64, na_value=-1) for key in keys])
    order = np.lexsort(seeds[::-1])
    starts = np.flatnonzero(np.diff(seeds[:, order], prepend=-2).any(axis=0))
    count = len(numbering.group_names)
    runs = [
        Run(group_count=count, **{name: column[rows] for name, column in columns.items()})
        for rows in np.split(order, starts[1:])
    ]
    return pd.DataFrame(seeds[:, order[starts]].T, columns=keys), runs


def _padding(rate: np.ndarray | float, count: np.ndarray | float) -> np.ndarray:
    return (1 - 2 * rate) * np.sqrt(PSEUDO_NODES / (count * (count + PSEUDO_NODES)))


def _ratio(above: np.ndarray, below: np.ndarray) -> Share:
    total = below.sum()
    if not total:
        return Share(np.nan, np.zeros(len(below)), 0.0)
    value = above.sum() / total
    return Share(value, (above - value * below) / total, float(_padding(value, total)))


def _mean(values: np.ndarray) -> Share:
    return _ratio(np.nan_to_num(values), ~np.isnan(values))


def _balanced_accuracy(run: Run) -> Share:
    right = run.decisions == run.labels
    one, zero = (_ratio(right & side, side) for side in (run.labels, ~run.labels))
    padding = np.hypot(one.padding, zero.padding) / 2
    return Share((one.value + zero.value) / 2, (one.influence + zero.influence) / 2, padding)


def _auc(run: Run) -> Share:
    """DeLong's method: a node's part is the share of the other class that it is ranked right on."""
    positives, negatives = run.labels.sum(), (~run.labels).sum()
    if not positives or not negatives:
        return _mean(np.full(len(run.labels), np.nan))
    level = np.unique(run.scores, return_inverse=True)[1]
    counts = (np.bincount(level, weights=side) for side in (run.labels, ~run.labels))
    positives_below, negatives_below = ((count.cumsum() - count / 2)[level] for count in counts)
    right = np.where(run.labels, negatives_below / negatives, 1 - positives_below / positives)
    value = right[run.labels].mean()
    influence = (right - value) / np.where(run.labels, positives, negatives)
    # Swapping two neighbours in the ranking matters little, unless the AUC is close to 0 or 1.
    padding = _padding(value, min(positives, negatives)) * (1 - 2 * value) ** 2
    return Share(value, influence, float(padding))


def _consistency(run: Run) -> Share:
    """A decision counts twice: in its node's own term, and in those of its neighbours."""
    share = _mean(run.consistency)
    return Share(share.value, 2 * share.influence, share.padding)


def _rates(run: Run, values: np.ndarray, among: np.ndarray | bool, rationed: bool = False) -> Rates:
    counted = among & (run.groups >= 0)
    groups = run.groups[counted]

    def per_group(weights: np.ndarray) -> np.ndarray:
        return np.bincount(groups, weights[counted], minlength=run.group_count)

    sizes = np.where(per_group(counted) > 0, per_group(counted), np.nan)
    rates = per_group(values) / sizes
    influence = np.zeros(len(values))
    influence[counted] = (values[counted] - rates[groups]) / sizes[groups]
    approvals, slopes = np.zeros(len(values)), np.zeros(run.group_count)
    if rationed:
        near = _near_threshold(run)
        approvals, slopes = run.labels - values, per_group(near) / near.sum() / sizes
    padding = np.nan_to_num(_padding(rates, sizes))
    return Rates(rates, influence, padding, approvals, np.nan_to_num(slopes))


def _near_threshold(run: Run) -> np.ndarray:
    """The nodes whose decision at the base rate would be the first to change."""
    count = len(run.scores)
    ranks = count - run.labels.sum() + np.array([-1, 1]) * round(count ** (2 / 3) / 2)
    low, high = np.sort(run.scores)[ranks.clip(0, count - 1)]
    return (run.scores >= low) & (run.scores <= high)


def _at_base_rate(run: Run, among: np.ndarray | bool) -> Rates:
    return _rates(run, decisions_at_rate(run.scores, int(run.labels.sum())), among, rationed=True)


INFLUENCES: dict[str, Callable[[Run], Share | Rates]] = {
    "auc": _auc,
    "accuracy": lambda run: _mean(1.0 * (run.labels == run.decisions)),
    "balanced_accuracy": _balanced_accuracy,
    "f1": lambda run: _ratio(run.labels & run.decisions, run.labels / 2 + run.decisions / 2),
    "positive_rate": lambda run: _mean(1.0 * run.decisions),
    "delta_sp": lambda run: _rates(run, run.decisions, True),
    "delta_eo": lambda run: _rates(run, run.decisions, run.labels),
    "delta_precision": lambda run: _rates(run, run.labels, run.decisions),
    "delta_sp_at_base_rate": lambda run: _at_base_rate(run, True),
    "delta_eo_at_base_rate": lambda run: _at_base_rate(run, run.labels),
    "cf": lambda run: _mean(run.cf),
    "consistency": _consistency,
}
