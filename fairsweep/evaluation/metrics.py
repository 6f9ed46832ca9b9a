"""Every metric, defined once. Results, intervals, searches and reports all read `METRICS`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairsweep.evaluation.calibration import calibration_error
from fairsweep.evaluation.classes import Rate, by_chance, class_rates, macro
from fairsweep.evaluation.individual import (
    bias_ratio,
    bias_ratio_influence,
    individual_bias,
    ndcg,
    random_ndcg,
)
from fairsweep.evaluation.influence import (
    DIFFERENCE,
    Contrast,
    Influence,
    Rates,
    Run,
    Share,
    Term,
    of_mean,
    of_rates,
    of_ratio,
)
from fairsweep.evaluation.ranking import auc, auc_influence, average_precision
from fairsweep.evaluation.scored import Scored, classes_of, read_scored

Better = Literal["higher", "lower"] | None
Metrics = dict[str, float | None]  # in percent, and None where undefined
CLASSES = ("classes",)
ANY_LABEL: tuple[str, ...] = ("binary", *CLASSES)  # as a metric's or a method's `tasks`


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
    objective: bool = False  # a gap that a search may close; if higher is better, up to 100
    guard: str | None = None  # the same gap at the base rate, which that search then minds too

    def __post_init__(self) -> None:
        if self.objective and not self.better:
            raise ValueError(f"{self.name}: a search must know whether lower or higher is better")


def group_gap(
    name: str,
    rate: Rate,
    *,
    at_base_rate: bool = False,
    contrast: Contrast = DIFFERENCE,
    **options: Any,
) -> Metric:
    """The highest group's rate minus the lowest's. `rate` gives the values, and who counts."""

    def value(nodes: Scored) -> float:
        values, among = rate(nodes.at_base_rate if at_base_rate else nodes)
        return gap(values, contrast.cells(nodes), among, contrast)

    def influence(run: Run) -> Rates:
        values, among = rate(run.at_base_rate if at_base_rate else run)
        return of_rates(run, values, among, at_base_rate, contrast)

    return Metric(name, "higher" if contrast.ratio else "lower", value, influence, **options)


def guarded_gap(
    name: str, rate: Rate, *, label: str, contrast: Contrast = DIFFERENCE, headline: bool = False
) -> tuple[Metric, Metric]:
    """A gap that a search may aim at, and the same at the base rate, which guards it."""
    guard, define = f"{name}_at_base_rate", partial(group_gap, rate=rate, contrast=contrast)
    return (
        define(name, label=label, headline=headline, objective=True, guard=guard),
        define(guard, label=f"{label} at base rate", at_base_rate=True),
    )


def over_classes(metric: Metric, term: Callable[[Scored], Term]) -> Metric:
    """The metric, which `term` defines where there are classes."""

    def value(nodes: Scored) -> float:
        return term(nodes).value if nodes.classes else metric.value(nodes)

    def influence(run: Run) -> Term:
        return term(run) if run.classes else metric.influence(run)

    return replace(metric, value=value, influence=influence, tasks=ANY_LABEL)


def largest_over_classes(name: str, rate: Rate, *, label: str) -> tuple[Metric, Metric]:
    """A guarded gap that is the largest of the classes', where there are several."""
    own, guard = guarded_gap(name, rate, label=label, headline=True)
    return (
        over_classes(own, partial(class_rates, rate=rate)),
        over_classes(guard, partial(class_rates, rate=rate, at_base_rate=True)),
    )


def beside_largest(largest: Metric, rate: Rate) -> tuple[Metric, Metric]:
    """What chance alone would make of such a gap, and the mean of the classes' gaps."""
    name, label, define = largest.name, largest.label, partial(share, tasks=CLASSES)
    chance = partial(by_chance, within_classes=rate is _approved_positives)
    mean = partial(class_rates, rate=rate, mean=True)
    return (
        define(f"{name}_by_chance", None, chance, label=f"{label} by chance"),
        define(f"{name}_class_mean", "lower", mean, label=f"{label}, mean over classes"),
    )


def share(name: str, better: Better, term: Callable[[Scored], Term], **options: Any) -> Metric:
    """For a metric whose value and influence come from one computation."""
    return Metric(name, better, lambda nodes: term(nodes).value, term, **options)


def node_mean(
    name: str, better: Better, values: Callable[[Scored], np.ndarray], **options: Any
) -> Metric:
    """The mean of a value between 0 and 1, over the nodes where it is not NaN."""

    def value(nodes: Scored) -> float:
        return _known_mean(values(nodes))

    return Metric(name, better, value, lambda run: of_mean(1.0 * values(run)), **options)


def _auc(nodes: Scored) -> float:
    return auc(nodes.labels, nodes.scores)


def _balanced_accuracy(nodes: Scored) -> float:
    return (
        mean_or_nan(nodes.decisions[nodes.labels]) + mean_or_nan(~nodes.decisions[~nodes.labels])
    ) / 2


def _balanced_accuracy_influence(run: Run) -> Share:
    right = run.decisions == run.labels
    one, zero = (of_ratio(right & side, side) for side in (run.labels, ~run.labels))
    padded = np.hypot(one.padding, zero.padding) / 2
    return Share((one.value + zero.value) / 2, (one.influence + zero.influence) / 2, padded)


def _f1(nodes: Scored) -> float:
    claims = nodes.labels.sum() + nodes.decisions.sum()
    return 2 * (nodes.labels & nodes.decisions).sum() / claims if claims else np.nan


def _f1_influence(run: Scored) -> Share:
    return of_ratio(run.labels & run.decisions, run.labels / 2 + run.decisions / 2)


def _recall(nodes: Scored) -> Share:
    return of_ratio(nodes.labels & nodes.decisions, nodes.labels)


def _consistency(nodes: Scored) -> float:
    return _known_mean(nodes.parts["consistency"])


def _consistency_influence(run: Run) -> Share:
    """A decision counts twice: in its node's own term, and in those of its neighbours."""
    own = of_mean(run.parts["consistency"])
    return Share(own.value, 2 * own.influence, own.padding)


def _approved(nodes: Scored) -> tuple[np.ndarray, bool]:
    return nodes.decisions, True


def _approved_positives(nodes: Scored) -> tuple[np.ndarray, np.ndarray]:
    return nodes.decisions, nodes.labels


# Training selects epochs by these. Named apart, they spare its stored models when the list grows.
AUC = over_classes(
    Metric("auc", "higher", _auc, auc_influence, label="AUC", headline=True), macro(auc_influence)
)
BALANCED_ACCURACY = over_classes(
    Metric(
        "balanced_accuracy",
        "higher",
        _balanced_accuracy,
        _balanced_accuracy_influence,
        label="Balanced accuracy",
        headline=True,
    ),
    macro(_recall, both=True),
)
MACRO_F1 = share(
    "macro_f1",
    "higher",
    macro(_f1_influence, both=True),
    label="Macro F1",
    tasks=CLASSES,
    headline=True,
)
DELTA_SP, _SP_GUARD = largest_over_classes("delta_sp", _approved, label="ΔSP")
DELTA_EO, _EO_GUARD = largest_over_classes("delta_eo", _approved_positives, label="ΔEO")
ACCURACY = node_mean(
    "accuracy", "higher", lambda n: n.labels == n.decisions, label="Accuracy", tasks=ANY_LABEL
)
F1 = Metric("f1", "higher", _f1, _f1_influence, label="F1")

_OF_SCORES: list[tuple[str, Better, Callable[[Scored], Share], str]] = [
    ("average_precision", "higher", average_precision, "Average precision"),
    ("calibration_error", "lower", calibration_error, "Calibration error"),
]
_DEFINED = [
    *(AUC, BALANCED_ACCURACY, MACRO_F1, DELTA_SP, DELTA_EO, _SP_GUARD, _EO_GUARD),
    *beside_largest(DELTA_SP, _approved),
    *beside_largest(DELTA_EO, _approved_positives),
    *guarded_gap("delta_fpr", lambda n: (n.decisions, ~n.labels), label="ΔFPR"),
    *guarded_gap(
        "equalized_odds", _approved, label="Equalised odds", contrast=Contrast(by_label=True)
    ),
    *guarded_gap("impact_ratio", _approved, label="Impact ratio", contrast=Contrast(ratio=True)),
    group_gap("delta_precision", lambda n: (n.labels, n.decisions), label="Precision gap"),
    *(ACCURACY, F1),
    *(
        over_classes(share(name, better, term, label=label), macro(term))
        for name, better, term, label in _OF_SCORES
    ),
    node_mean("positive_rate", None, lambda n: n.decisions, label="Positive rate"),
    node_mean("cf", "lower", lambda n: n.parts["cf"], label="CF", tasks=ANY_LABEL),
    Metric(
        "consistency",
        "higher",
        _consistency,
        _consistency_influence,
        label="Consistency",
        tasks=ANY_LABEL,
    ),
]
_DEFINED += [
    share("individual_bias", "lower", individual_bias, label="Individual bias"),
    Metric(
        "individual_bias_ratio",
        "higher",
        bias_ratio,
        bias_ratio_influence,
        label="Individual bias ratio",
    ),
    share("ndcg", "higher", ndcg, label="NDCG"),
    share("ndcg_random", None, random_ndcg, label="NDCG of a random model"),
]
METRICS = {metric.name: metric for metric in _DEFINED}


def metrics_of(task: str) -> list[Metric]:
    return [metric for metric in METRICS.values() if task in metric.tasks]


def headline_of(task: str) -> list[str]:
    return [metric.name for metric in metrics_of(task) if metric.headline]


def task_of(nodes: pd.DataFrame) -> str:
    """That of a predictions table."""
    return "classes" if classes_of(nodes) else "binary"


HEADLINE = headline_of("binary")


def measure(nodes: pd.DataFrame, task: str = "binary") -> Metrics:
    """The metrics of the rows of a predictions table that belong to one seed and one split."""
    scored = read_scored(nodes, pd.factorize(nodes["group"])[0])
    return {metric.name: in_percent(metric.value(scored)) for metric in metrics_of(task)}


def gap(
    values: np.ndarray,
    groups: np.ndarray,
    among: np.ndarray | bool = True,
    contrast: Contrast = DIFFERENCE,
) -> float:
    """The largest group mean against the smallest. Nodes of unknown group (-1) are left out."""
    bins = (groups + 1) * among  # faster than picking the nodes out
    length = 1 + contrast.kinds * (bins.max(initial=0) + 1)
    sizes, sums = (np.bincount(bins, weights, length)[1:] for weights in (None, values))
    return contrast.value(sums / np.where(sizes, sizes, np.nan))


def mean_or_nan(values: np.ndarray) -> float:
    return float(values.mean(dtype=float)) if len(values) else np.nan


def _known_mean(values: np.ndarray) -> float:
    return mean_or_nan(values[~np.isnan(values)])


def in_percent(share: float) -> float | None:
    return None if np.isnan(share) else 100 * float(share)
