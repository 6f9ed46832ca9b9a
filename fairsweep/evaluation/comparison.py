"""Is one configuration better than another? A test paired on seeds and test nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from fairsweep.errors import UserError
from fairsweep.evaluation.influence import INFLUENCES, Run, read_runs
from fairsweep.evaluation.intervals import ALPHA, RUN_KEYS, Estimate, estimate

Verdict = Literal["better", "worse", "not distinguishable"]
METRICS = ("auc", "balanced_accuracy", "delta_sp", "delta_eo")
HIGHER_IS_BETTER = ("auc", "accuracy", "balanced_accuracy", "f1", "consistency")
COMPARABLE = [metric for metric in INFLUENCES if metric != "positive_rate"]


@dataclass(frozen=True)
class Difference:
    """A configuration minus the baseline, in points, over the `runs` that they share."""

    mean: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    runs: int


def compare(
    predictions: pd.DataFrame,
    baseline: pd.DataFrame,
    *,
    candidates: int,
    metrics: Sequence[str] = METRICS,
) -> dict[str, Difference]:
    """Compare two predictions tables, as one of `candidates` such comparisons.

    The chance of any false "better" or "worse", over all candidates and metrics, is at most 5%.
    """
    if unknown := [metric for metric in metrics if metric not in COMPARABLE]:
        raise UserError(f"Cannot compare on {unknown[0]}. Choose from {', '.join(COMPARABLE)}.")
    keys, runs = _paired_runs(predictions, baseline)
    pairs = len(runs) // 2
    weights = np.repeat([1 / pairs, -1 / pairs], pairs)
    alpha = ALPHA / (candidates * len(metrics))
    return {
        metric: _judge(metric, estimate(metric, runs, keys, weights, alpha), pairs)
        for metric in metrics
    }


def _paired_runs(*tables: pd.DataFrame) -> tuple[pd.DataFrame, list[Run]]:
    """The first table's runs, then the same runs of the second."""
    tests = [table[table["split"] == "test"].assign(side=i) for i, table in enumerate(tables)]
    keys, runs = read_runs(pd.concat(tests, ignore_index=True), ["side", *RUN_KEYS])
    keys = keys[keys.duplicated(RUN_KEYS, keep=False)]
    if keys.empty:
        raise UserError("The two jobs share no seed on the same split, so they cannot be paired.")
    runs = [runs[position] for position in keys.index]
    people = [np.stack([r.nodes, r.labels, r.groups])[:, np.argsort(r.nodes)] for r in runs]
    if not all(map(np.array_equal, people, people[len(runs) // 2 :])):
        raise UserError("The two jobs were tested on different nodes, labels or groups.")
    return keys, runs


def _judge(metric: str, found: Estimate, pairs: int) -> Difference:
    if np.isnan(found.mean):
        return Difference(None, None, None, "not distinguishable", pairs)
    if pairs == 1:  # nothing tells the effect of the settings from the luck of the seed
        return Difference(found.mean, None, None, "not distinguishable", pairs)
    verdict: Verdict = "not distinguishable"
    if min(found.high, -found.low) < -1e-9:  # clear of zero, and of rounding errors around it
        verdict = "better" if (found.mean > 0) == (metric in HIGHER_IS_BETTER) else "worse"
    return Difference(found.mean, max(found.low, -100.0), min(found.high, 100.0), verdict, pairs)
