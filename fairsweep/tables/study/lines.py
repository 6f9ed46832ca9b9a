"""Each row of a study's table three times: as published, by its protocol, and by validation."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.cache import read_dataset
from fairsweep.evaluation.objectives import GAPS
from fairsweep.evaluation.summary import mean_and_std
from fairsweep.results.records import Result
from fairsweep.settings import JobConfig
from fairsweep.tables.agreement import Estimate
from fairsweep.tables.experiment import Experiment
from fairsweep.tables.labels import Setting, setting
from fairsweep.tables.study.jobs import STAND_INS, Entry

PUBLISHED, PROTOCOL, VALIDATION = "Published", "Published protocol", "Validation"
METHODS = {"none": "GCN", "fairgnn": "FairGNN", "fairac": "FairAC"}


class Row(NamedTuple):
    dataset: str
    method: str
    settings: tuple[Setting, ...]


class Line(NamedTuple):
    row: Row
    source: str
    selected_on_test: bool
    values: dict[str, Estimate]  # empty if not run
    result: Result | None = None


def lines(experiment: Experiment, entries: list[Entry]) -> Iterator[Line]:
    rows: dict[Row, dict[bool, Entry]] = defaultdict(dict)
    for entry in entries:
        on_test = bool(entry.config["dataset"].get("validate_on_test"))
        rows[_row(experiment, entry.config)][on_test] = entry
    count = 2 + len(experiment.settings)
    published = {tuple(cells[:count]): cells[count:] for cells in experiment.published}
    originals = {stand_in: name for name, stand_in in STAND_INS.items()}
    for row, jobs in rows.items():
        on_test = row.method.startswith("FairAC") or row.dataset == "nba"  # what the study did
        key = (originals.get(row.dataset, row.dataset), row.method, *row.settings)
        if key in published:
            cells = zip(experiment.metrics, map(Estimate.parse, published[key]), strict=False)
            yield Line(row, PUBLISHED, on_test, dict(cells))
        for source, tested in ((PROTOCOL, on_test), (VALIDATION, False)):
            if (job := jobs.get(tested)) and job.result:
                values = {metric: _estimate(job, metric) for metric in experiment.metrics}
                yield Line(row, source, tested, values, job.result)
            else:
                yield Line(row, source, tested, {})


def _row(experiment: Experiment, config: JobConfig) -> Row:
    fairness = config["fairness"]
    method = METHODS.get(fairness["name"]) or fairness["name"]
    if method == "FairAC" and not fairness["beta"] and "fairness.beta" not in experiment.settings:
        method += " (β = 0)"
    settings = tuple(setting(config, key) for key in experiment.settings)
    return Row(config["dataset"]["name"], method, settings)


def _estimate(entry: Entry, metric: str) -> Estimate:
    assert entry.job and entry.result
    if metric == "study_consistency":
        tests = pd.read_parquet(entry.job.folder / "predictions.parquet")
        scores = tests["score"].where(tests["split"] == "test").to_numpy()
        runs = zip(entry.job.runs, np.split(scores, len(entry.job.runs)), strict=True)
        values = [study_consistency(read_dataset(t.dataset).adjacency, s) for t, s in runs]
        return Estimate(**mean_and_std(values))
    parts = GAPS[metric].parts if metric in GAPS else [metric]
    each = np.array([[run["test"][part] for part in parts] for run in entry.result["runs"]], float)
    return Estimate(**mean_and_std(each.sum(1)))


def study_consistency(adjacency: Adjacency, scores: np.ndarray) -> float:
    """Of the cosine similarity of all pairs' adjacency rows, the percentage between equal scores.

    Nodes whose score is NaN are left out. A sum over pairs is the squared length of a sum of rows.
    """
    rows = np.flatnonzero(~np.isnan(scores))
    lengths = np.sqrt(np.diff(adjacency.offsets))
    unit = sparse.csr_array((1 / lengths[adjacency.targets], adjacency.sources, adjacency.offsets))
    ties = np.unique(scores[rows], return_inverse=True)[1]
    members = sparse.csr_array((np.ones(len(rows)), (ties, rows)), (len(rows), adjacency.nodes))
    totals = members @ unit
    return float(100 * totals.power(2).sum() / np.square(totals.sum(0)).sum())
