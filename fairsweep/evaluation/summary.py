"""A job's metrics over its seeds and splits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsweep.evaluation.influence import read_runs
from fairsweep.evaluation.intervals import RUN_KEYS, estimate
from fairsweep.evaluation.metrics import mean_and_std
from fairsweep.files import Json


def summarise(runs: Sequence[Json], predictions: pd.DataFrame) -> Json:
    """Per split and metric: `mean`, `std`, and the 95% interval from `low` to `high`."""
    return {part: _summarise_split(runs, predictions, part) for part in ("val", "test")}


def _summarise_split(runs: Sequence[Json], predictions: pd.DataFrame, part: str) -> Json:
    nodes = predictions[predictions["split"] == part]
    if nodes.empty:  # a protocol that validates on its test nodes lists them as test
        nodes = predictions[predictions["split"] == "test"]
    keys, measured = read_runs(nodes, RUN_KEYS)
    weights = np.full(len(measured), 1 / len(measured))
    summary = {}
    for metric in runs[0][part]:
        entry = mean_and_std(run[part][metric] for run in runs) | {"low": None, "high": None}
        if entry["mean"] is not None:
            _, low, high = estimate(metric, measured, keys, weights)
            entry |= {"low": max(low, 0.0), "high": min(high, 100.0)}
        summary[metric] = entry
    return summary
