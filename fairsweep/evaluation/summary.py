"""A job's metrics over its seeds and splits."""

from collections.abc import Sequence

import pandas as pd

from fairsweep.evaluation.metrics import mean_and_std
from fairsweep.files import Json


def summarise(runs: Sequence[Json], predictions: pd.DataFrame) -> Json:
    return {
        part: {name: mean_and_std(run[part][name] for run in runs) for name in runs[0][part]}
        for part in ("val", "test")
    }
