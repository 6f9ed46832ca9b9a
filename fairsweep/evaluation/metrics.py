"""Every metric, defined once. Results, intervals, searches and reports all read `METRICS`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from typing_extensions import TypedDict

from fairsweep.evaluation.influence import (
    Influence,
    Rates,
    Run,
    Share,
    of_mean,
    of_rates,
    of_ratio,
    padding,
)
from fairsweep.evaluation.scored import Scored, read_scored

Better = Literal["higher", "lower"] | None
Metrics = dict[str, float | None]  # in percent, and None where undefined


class GroupRates(TypedDict):
    """In percent. None is undefined, or withheld."""

    nodes: int | None
    positives: int | None
    base_rate: float | None
    positive_rate: float | None
    true_positive_rate: float | None
    false_positive_rate: float | None
    precision: float | None
    accuracy: float | None
    auc: float | None


@dataclass(frozen=True)
class Metric:
    name: str  # in files, settings and MLflow
    better: Better  # with None, jobs are not compared on it
    value: Callable[[Scored], float]  # a share, or NaN
    influence: Influence  # of each node on the value, from which the intervals follow
    _: KW_ONLY
    label: str  # for people
    tasks: tuple[str, ...] = ("binary",)
    headline: bool = False  # in the tables of many jobs, and compared by default
    objective: bool = False  # a gap that a search may minimise
    guard: str | None = None  # the same gap at the base rate, which that search then minds too

    def __post_init__(self) -> None:
        if self.objective and self.better != "lower":
            raise ValueError(f"{self.name}: a search can only aim at a gap, where lower is better")


def group_gap(
    name: str,
    rate: Callable[[Scored], tuple[np.ndarray, np.ndarray | bool]],
    *,
    at_base_rate: bool = False,
    **options: Any,
) -> Metric:
    """The highest group's rate minus the lowest's. `rate` gives the values, and who counts."""

    def value(nodes: Scored) -> float:
        values, among = rate(nodes.at_base_rate if at_base_rate else nodes)
        return gap(values, nodes.groups, among)

    def influence(run: Run) -> Rates:
        return of_rates(run, *rate(run.at_base_rate if at_base_rate else run), at_base_rate)

    return Metric(name, "lower", value, influence, **options)


def node_mean(
    name: str, better: Better, values: Callable[[Scored], np.ndarray], **options: Any
) -> Metric:
    """The mean of a value between 0 and 1, over the nodes where it is not NaN."""

    def value(nodes: Scored) -> float:
        return _known_mean(values(nodes))

    return Metric(name, better, value, lambda run: of_mean(1.0 * values(run)), **options)


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    positives, negatives = np.sort(scores[labels]), np.sort(scores[~labels])
    if not (len(positives) and len(negatives)):
        return np.nan
    below, not_above = negatives.searchsorted(positives), negatives.searchsorted(positives, "right")
    return (below.sum() + not_above.sum()) / (2 * len(positives) * len(negatives))


def _auc(nodes: Scored) -> float:
    return auc(nodes.labels, nodes.scores)


def _auc_influence(run: Run) -> Share:
    """DeLong's method: a node's part is the share of the other class that it is ranked right on."""
    positives, negatives = run.labels.sum(), (~run.labels).sum()
    if not positives or not negatives:
        return of_mean(np.full(len(run.labels), np.nan))
    level = np.unique(run.scores, return_inverse=True)[1]
    counts = (np.bincount(level, weights=side) for side in (run.labels, ~run.labels))
    positives_below, negatives_below = ((count.cumsum() - count / 2)[level] for count in counts)
    right = np.where(run.labels, negatives_below / negatives, 1 - positives_below / positives)
    value = right[run.labels].mean()
    influence = (right - value) / np.where(run.labels, positives, negatives)
    # Swapping two neighbours in the ranking matters little, unless the AUC is close to 0 or 1.
    padded = padding(value, min(positives, negatives)) * (1 - 2 * value) ** 2
    return Share(value, influence, float(padded))


def _balanced_accuracy(nodes: Scored) -> float:
    return (_mean(nodes.decisions[nodes.labels]) + _mean(~nodes.decisions[~nodes.labels])) / 2


def _balanced_accuracy_influence(run: Run) -> Share:
    right = run.decisions == run.labels
    one, zero = (of_ratio(right & side, side) for side in (run.labels, ~run.labels))
    padded = np.hypot(one.padding, zero.padding) / 2
    return Share((one.value + zero.value) / 2, (one.influence + zero.influence) / 2, padded)


def _f1(nodes: Scored) -> float:
    claims = nodes.labels.sum() + nodes.decisions.sum()
    return 2 * (nodes.labels & nodes.decisions).sum() / claims if claims else np.nan


def _f1_influence(run: Run) -> Share:
    return of_ratio(run.labels & run.decisions, run.labels / 2 + run.decisions / 2)


def _consistency(nodes: Scored) -> float:
    return _known_mean(nodes.parts["consistency"])


def _consistency_influence(run: Run) -> Share:
    """A decision counts twice: in its node's own term, and in those of its neighbours."""
    share = of_mean(run.parts["consistency"])
    return Share(share.value, 2 * share.influence, share.padding)


def _approved(nodes: Scored) -> tuple[np.ndarray, bool]:
    return nodes.decisions, True


def _approved_positives(nodes: Scored) -> tuple[np.ndarray, np.ndarray]:
    return nodes.decisions, nodes.labels


# Training selects epochs by these. Named apart, they spare its stored models when the list grows.
AUC = Metric("auc", "higher", _auc, _auc_influence, label="AUC", headline=True)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "higher",
    _balanced_accuracy,
    _balanced_accuracy_influence,
    label="Balanced accuracy",
    headline=True,
)
DELTA_SP = group_gap(
    "delta_sp", _approved, label="ΔSP", headline=True, objective=True, guard="delta_sp_at_base_rate"
)
DELTA_EO = group_gap(
    "delta_eo",
    _approved_positives,
    label="ΔEO",
    headline=True,
    objective=True,
    guard="delta_eo_at_base_rate",
)
ACCURACY = node_mean("accuracy", "higher", lambda n: n.labels == n.decisions, label="Accuracy")
F1 = Metric("f1", "higher", _f1, _f1_influence, label="F1")

_DEFINED = [
    *(AUC, BALANCED_ACCURACY, DELTA_SP, DELTA_EO),
    group_gap("delta_sp_at_base_rate", _approved, label="ΔSP at base rate", at_base_rate=True),
    group_gap(
        "delta_eo_at_base_rate", _approved_positives, label="ΔEO at base rate", at_base_rate=True
    ),
    group_gap("delta_precision", lambda n: (n.labels, n.decisions), label="Precision gap"),
    *(ACCURACY, F1),
    node_mean("positive_rate", None, lambda n: n.decisions, label="Positive rate"),
    node_mean("cf", "lower", lambda n: n.parts["cf"], label="CF"),
    Metric("consistency", "higher", _consistency, _consistency_influence, label="Consistency"),
]
METRICS = {metric.name: metric for metric in _DEFINED}


def metrics_of(task: str) -> list[Metric]:
    return [metric for metric in METRICS.values() if task in metric.tasks]


HEADLINE = [metric.name for metric in metrics_of("binary") if metric.headline]


def measure(nodes: pd.DataFrame, task: str = "binary") -> Metrics:
    """The metrics of the rows of a predictions table that belong to one seed and one split."""
    scored = read_scored(nodes, pd.factorize(nodes["group"])[0])
    return {metric.name: _percent(metric.value(scored)) for metric in metrics_of(task)}


def measure_groups(nodes: pd.DataFrame) -> dict[str, GroupRates]:
    """Each group's size and rates, from which the gaps follow."""
    measured = {}
    for name, group in nodes.groupby("group", observed=True):
        labels, decisions = group["label"].to_numpy(bool), group["decision"].to_numpy(bool)
        measured[str(name)] = GroupRates(
            nodes=len(group),
            positives=int(labels.sum()),
            base_rate=_percent(_mean(labels)),
            positive_rate=_percent(_mean(decisions)),
            true_positive_rate=_percent(_mean(decisions[labels])),
            false_positive_rate=_percent(_mean(decisions[~labels])),
            precision=_percent(_mean(labels[decisions])),
            accuracy=_percent(_mean(labels == decisions)),
            auc=_percent(auc(labels, group["score"].to_numpy())),
        )
    return measured


def collapsed(nodes: pd.DataFrame) -> bool:
    return one_sided(nodes["label"].to_numpy(bool), nodes["decision"].to_numpy(bool))


def one_sided(labels: np.ndarray, decisions: np.ndarray) -> bool:
    """Whether some decision goes to fewer than a quarter as many nodes as carry that label."""
    return bool(too_one_sided(labels.sum(), decisions.sum(), len(labels)))


def too_one_sided(positives: Any, approved: Any, nodes: int) -> Any:
    """The same from counts, which may be tensors."""
    return (4 * approved < positives) | (4 * (nodes - approved) < nodes - positives)


def gap(values: np.ndarray, groups: np.ndarray, among: np.ndarray | bool = True) -> float:
    """The largest group mean minus the smallest. Nodes of unknown group (-1) are left out."""
    bins = (groups + 1) * among  # faster than picking the nodes out
    sizes, sums = np.bincount(bins)[1:], np.bincount(bins, weights=values)[1:]
    means = sums[sizes > 0] / sizes[sizes > 0]
    return np.ptp(means) if len(means) > 1 else np.nan


def _mean(values: np.ndarray) -> float:
    return float(values.mean(dtype=float)) if len(values) else np.nan


def _known_mean(values: np.ndarray) -> float:
    return _mean(values[~np.isnan(values)])


def _percent(share: float) -> float | None:
    return None if np.isnan(share) else 100 * float(share)
