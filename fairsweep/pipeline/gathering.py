"""Gather a job's seeds into its result files."""

import shutil

import pandas as pd

from fairsweep.cards.card import write_card
from fairsweep.evaluation.summary import summarise
from fairsweep.files import atomic, seal, write_json, write_text
from fairsweep.pipeline.job import Job
from fairsweep.pipeline.model import write_model
from fairsweep.pipeline.seed import Failure, Run, dataset_at
from fairsweep.predictors.stored import link_graphs
from fairsweep.provenance import versions
from fairsweep.results.outcome import MODEL, MODEL_PREDICTIONS
from fairsweep.results.reading import read_record, read_result
from fairsweep.results.records import (
    FORMAT,
    FailureRecord,
    JobRecord,
    MeasuredRun,
    Result,
    RunKey,
    RunResult,
)

JOB_FILES = (
    "result.json",
    "predictions.parquet",
    "curves.parquet",
    "models",
    MODEL,
    MODEL_PREDICTIONS,
)


def write_result(job: Job) -> Result:
    """`result.json` is the last file that readers see, and the seal vouches for them all."""
    records: list[RunResult] = [
        {**_identity(run), **read_record(run.folder / "run.json", MeasuredRun)} for run in job.runs
    ]
    predictions, curves = _stacked(job, "nodes.parquet"), _stacked(job, "curve.parquet")
    summary = summarise(records, predictions)
    printed = [path for run in job.runs for path in run.folder.glob("output.txt")]
    with job.runs[0].workspace.lock(job.folder.name):
        for name, table in (("predictions", predictions), ("curves", curves)):
            with atomic(job.folder / f"{name}.parquet") as scratch:
                table.to_parquet(scratch, index=False)
        with atomic(job.folder / "models", sealed=False) as scratch:
            for run in job.runs:
                target = scratch / job.model_name(run)
                target.mkdir(parents=True)
                for path in (run.folder / "model").iterdir():
                    shutil.copyfile(path, target / path.name)
        models = {run.folder / "model": run.dataset for run in job.runs}
        link_graphs(models, job.runs[0].workspace.cache, job.folder)
        if printed:
            write_text(job.folder / "output.txt", "".join(p.read_text("utf-8") for p in printed))
        result: Result = {
            **_described(job),
            "model": write_model(job),
            "runs": records,
            "summary": summary,
        }
        write_card(job.folder / MODEL, result, dataset_at(job.runs[0].dataset))
        write_json(job.folder / "result.json", result)
        seal(job.folder, (job.folder / name for name in JOB_FILES))
        (job.folder / "failure.json").unlink(missing_ok=True)
    return read_result(job.folder)


def write_failure(job: Job, failure: Failure) -> None:
    record: FailureRecord = {**_described(job), "error": failure.error, "details": failure.details}
    write_json(job.folder / "failure.json", record)


def _described(job: Job) -> JobRecord:
    record: JobRecord = {
        "format": FORMAT,
        "overrides": job.overrides,
        "config": job.config,
        "versions": versions(),
        "dataset": job.dataset,
        "protocol": job.protocol,
    }
    return {**record, "selected_on_test": True} if job.selected_on_test else record


def _identity(run: Run) -> RunKey:
    return {"seed": run.seed, "split_seed": run.split_seed}


def _stacked(job: Job, name: str) -> pd.DataFrame:
    tables = []
    for run in job.runs:
        table = pd.read_parquet(run.folder / name)
        tables.append(table.assign(**_identity(run))[[*_identity(run), *table.columns]])
    return pd.concat(tables, ignore_index=True)
