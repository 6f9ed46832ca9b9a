"""What a job's run holds: a few dozen metrics to plot, few parameters, and tables of the rest."""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from fairsweep.config.arguments import write_value
from fairsweep.evaluation.groups import GroupRates
from fairsweep.evaluation.metrics import METRICS, metrics_of
from fairsweep.evaluation.summary import MEASURED
from fairsweep.files import Json
from fairsweep.results.disclosure import without_small_cells
from fairsweep.results.records import JobRecord, Result
from fairsweep.results.settings import METHOD_PARTS, flat_settings, selects_by_score

CURVE_POINTS = 50
CURVES = ("train_loss", "val_loss", "selection_score")
OBJECTIVES = ("objective/auc", "objective/gap", "val/gap")  # they depend on the sweep's gap
ONLY_IN_TABLES = {
    "ndcg_random",
    "individual_bias_ratio",
    *(metric.guard for metric in METRICS.values()),
}

Value = tuple[str, float, int]  # a metric's name, its value and its step


def figures(result: Result) -> dict[str, float]:
    """Those of the job's model."""
    return {
        f"{split}/{name}": math.nan if figure["value"] is None else figure["value"]
        for split in MEASURED
        for name, figure in result["model"][split].items()
        if name not in ONLY_IN_TABLES
    }


def blanks(task: str) -> dict[str, float]:
    """Compare draws a missing metric as the largest of all, and NaN not at all."""
    plotted = [metric for metric in metrics_of(task) if metric.name not in ONLY_IN_TABLES]
    plotted.sort(key=lambda metric: not metric.headline)  # menus and tooltips keep this order
    names = [f"{split}/{metric.name}" for metric in plotted for split in MEASURED]
    return dict.fromkeys([*OBJECTIVES, *names, *CURVES], math.nan)


def read_curves(folder: Path, result: Result) -> pd.DataFrame:
    curves = pd.read_parquet(folder / "curves.parquet", use_threads=False)
    scored = selects_by_score(result["config"])
    return curves.rename(columns={"val_loss": "selection_score"}) if scored else curves


def first_curves(curves: pd.DataFrame, result: Result) -> Iterator[Value]:
    """The first seed's, thinned. A learner may have none."""
    run = result["runs"][0]
    if count := run["epochs_run"]:
        epochs = sorted({*range(0, count, -(-count // CURVE_POINTS)), run["epoch"], count - 1})
        for name in curves.columns.intersection(CURVES):
            values = curves[name].to_numpy()
            yield from ((name, float(values[epoch]), epoch) for epoch in epochs)


def settings(record: JobRecord) -> dict[str, str]:
    flat = flat_settings(record["config"])
    return {key: v if isinstance(v, str) else write_value(v) for key, v in flat.items()}


def params(record: JobRecord, chosen: Iterable[str]) -> dict[str, str]:
    """A tooltip lists them all, and is not shown if it is taller than the plot."""
    flat = settings(record)
    wanted = {"dataset", "augmenter", *METHOD_PARTS, *chosen}
    found = {key: value for key, value in flat.items() if key in wanted}
    return found | ({"selected_on_test": "true"} if record.get("selected_on_test") else {})


def tables(result: Result) -> dict[str, list[Json]]:
    """Without small cells, whatever the store."""
    model = without_small_cells(result)["model"]
    return {
        "metrics": [
            {"split": split, "metric": name, **figure}
            | {f"seeds_{key}": result["summary"][split][name][key] for key in ("mean", "std")}
            for split in MEASURED
            for name, figure in model[split].items()
        ],
        "groups": [
            {"split": split, **cell, "metric": name, "value": value}
            | rates["intervals"].get(name, {"low": None, "high": None})
            for split in MEASURED
            for cell, rates in _cells(model["groups"][split])
            for name, value in rates.items()
            if isinstance(value, int | float)
        ],
        "seeds": [
            {key: value for key, value in run.items() if not isinstance(value, dict)}
            | {f"{split}/{name}": v for split in MEASURED for name, v in run[split].items()}
            for run in result["runs"]
        ],
    }


def _cells(groups: dict[str, GroupRates]) -> Iterator[tuple[Json, GroupRates]]:
    """Each group, and then each class in it."""
    for group, rates in groups.items():
        classes = rates.get("classes", {})
        yield {"group": group, **({"class": None} if classes else {})}, rates
        yield from (({"group": group, "class": name}, each) for name, each in classes.items())


def safe_name(text: str) -> str:
    return re.sub(r"[^\w./ -]", "_", text)[:250]
