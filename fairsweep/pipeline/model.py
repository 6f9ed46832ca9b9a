"""A job's one model: its seeds combined, and measured as that."""

from pathlib import Path

import numpy as np

from fairsweep.evaluation.groups import measure_groups
from fairsweep.evaluation.slices import measure_slices, worst_slice
from fairsweep.evaluation.summary import measure_with_intervals, measure_without_tiny_groups
from fairsweep.files import atomic
from fairsweep.pipeline.deciding import decide
from fairsweep.pipeline.importance import most_important
from fairsweep.pipeline.job import Job
from fairsweep.pipeline.seed import SCORES, dataset_at
from fairsweep.predictors.ensemble import combined, save_ensemble
from fairsweep.results.disclosure import large_slices
from fairsweep.results.outcome import MODEL, MODEL_PREDICTIONS
from fairsweep.results.records import ModelRecord


def write_model(job: Job) -> ModelRecord:
    """Seeds on other data stay out: those of another split have trained on its test people."""
    first = job.runs[0]
    members = [run for run in job.runs if run.dataset == first.dataset]
    scores = combined([np.load(run.folder / SCORES) for run in members])
    with atomic(job.folder / MODEL, sealed=False) as scratch:
        save_ensemble(scratch, {job.model_name(run): run.folder / "model" for run in members})
        decided = decide(first.settings, scores, dataset_at(first.dataset), first.seed, scratch)
    with atomic(job.folder / MODEL_PREDICTIONS) as scratch:
        decided.nodes.to_parquet(scratch, index=False)
    val, test, task = decided.splits["val"], decided.splits["test"], job.config["task"]["name"]
    slices = measure_slices(test, job.slices.table)
    return {
        "folder": Path(job.folder, MODEL).relative_to(first.workspace.root).as_posix(),
        "seeds": [run.seed for run in members],
        "rate": decided.rate,
        "collapsed": decided.collapsed,
        "val": measure_with_intervals(val, task),
        "test": measure_with_intervals(test, task),
        "judged": measure_without_tiny_groups(val, task),
        "groups": {"val": measure_groups(val), "test": measure_groups(test)},
        "slices": slices,
        "worst_slice": worst_slice(large_slices(slices)),
        "columns": most_important([run.folder for run in members], job.folder / MODEL),
    }
