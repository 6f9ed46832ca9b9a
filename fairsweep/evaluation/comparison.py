"""Is one configuration better than another? A test paired on seeds and test nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pyarrow.compute import equal
from pyarrow.parquet import ParquetFile

from fairsweep.errors import UserError
from fairsweep.evaluation.influence import Numbering, Run, read_runs
from fairsweep.evaluation.intervals import ALPHA, RUN_KEYS, Estimate, estimate
from fairsweep.evaluation.metrics import HEADLINE, METRICS, Metric

Verdict = Literal["better", "worse", "not distinguishable"]
COMPARABLE = [name for name, metric in METRICS.items() if metric.better]


@dataclass(frozen=True)
class Difference:
    """A configuration minus the baseline, in points, over the `runs` that they share."""

    mean: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    runs: int


class Baseline:
    """A predictions table, read once for all that are compared with it."""

    def __init__(self, predictions: pd.DataFrame) -> None:
        tested = _tested(predictions)
        self._numbering = Numbering(tested)
        self._runs = self._by_key(tested)

    def compare(
        self, predictions: pd.DataFrame, *, candidates: int, metrics: Sequence[str] = HEADLINE
    ) -> dict[str, Difference]:
        """Another table minus this one, as one of `candidates` such comparisons.

        The chance of any false "better" or "worse", over all candidates and metrics, is at most 5%.
        """
        if unknown := [metric for metric in metrics if metric not in COMPARABLE]:
            raise UserError(f"Cannot compare on {unknown[0]}. Choose from {', '.join(COMPARABLE)}.")
        keys, runs = self._paired(predictions)
        pairs = len(runs) // 2
        weights = np.repeat([1 / pairs, -1 / pairs], pairs)
        alpha = ALPHA / (candidates * len(metrics))
        return {
            metric.name: _judge(metric, estimate(metric, runs, keys, weights, alpha), pairs)
            for metric in (METRICS[name] for name in metrics)
        }

    def _paired(self, predictions: pd.DataFrame) -> tuple[pd.DataFrame, list[Run]]:
        """The other table's runs, then the same runs of this one."""
        other = self._by_key(_tested(predictions))
        shared = [key for key in other if key in self._runs]
        if not shared:
            raise UserError(
                "The two jobs share no seed on the same split, so they cannot be paired."
            )
        if not all(np.array_equal(other[key].people, self._runs[key].people) for key in shared):
            raise UserError("The two jobs were tested on different nodes, labels or groups.")
        runs = [side[key] for side in (other, self._runs) for key in shared]
        return pd.DataFrame(np.array(2 * shared)), runs

    def _by_key(self, tested: pd.DataFrame) -> dict[tuple[int, ...], Run]:
        keys, runs = read_runs(tested, RUN_KEYS, self._numbering)
        return dict(zip(map(tuple, keys.to_numpy()), runs, strict=True))


def compare(
    predictions: pd.DataFrame,
    baseline: pd.DataFrame,
    *,
    candidates: int,
    metrics: Sequence[str] = HEADLINE,
) -> dict[str, Difference]:
    return Baseline(baseline).compare(predictions, candidates=candidates, metrics=metrics)


def read_tested(job: Path) -> pd.DataFrame:
    """The test nodes of a job's predictions."""
    path = job / "predictions.parquet"
    if not path.exists():
        raise UserError(f"{job.name} has lost its {path.name}. Run the job again.")
    table = ParquetFile(path).read(use_threads=False)
    return table.filter(equal(table["split"], "test")).to_pandas(use_threads=False)


def _tested(predictions: pd.DataFrame) -> pd.DataFrame:
    is_test = predictions["split"] == "test"
    return predictions if is_test.all() else predictions[is_test]


def _judge(metric: Metric, found: Estimate, pairs: int) -> Difference:
    if np.isnan(found.mean):
        return Difference(None, None, None, "not distinguishable", pairs)
    if pairs == 1:  # nothing tells the effect of the settings from the luck of the seed
        return Difference(found.mean, None, None, "not distinguishable", pairs)
    verdict: Verdict = "not distinguishable"
    if min(found.high, -found.low) < -1e-9:  # clear of zero, and of rounding errors around it
        verdict = "better" if (found.mean > 0) == (metric.better == "higher") else "worse"
    return Difference(found.mean, max(found.low, -100.0), min(found.high, 100.0), verdict, pairs)
