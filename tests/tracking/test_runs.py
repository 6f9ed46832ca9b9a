"""What the runs of a search hold, against its result files, its study and its report."""

import json
import math
import re
import shlex
import shutil

import mlflow.data
import pandas as pd
import pytest

from fairsweep.reports.page import read_report
from tests.harness import mlflow_client, mlflow_runs, studies


@pytest.fixture(scope="module")
def jobs(searched):
    return {int(run.data.tags["job"]): run for run in mlflow_runs(searched)[0]}


@pytest.fixture(scope="module")
def sweep(searched):
    (run,) = mlflow_runs(searched)[1]
    return run


@pytest.fixture(scope="module")
def best(searched, sweep, jobs):
    folder = searched / sweep.data.tags["folder"]
    wanted = json.loads((folder / "recommendation.json").read_text())["folder"]
    (run,) = (run for run in jobs.values() if run.data.tags["recommended"] == "true")
    assert run.data.tags["folder"] == wanted
    return run, json.loads((searched / wanted / "result.json").read_text())


def table(searched, run, name):
    path = searched / "artifacts" / run.info.run_id / "artifacts" / f"{name}.json"
    return pd.read_json(path, orient="split")


def test_the_objectives_are_what_optuna_was_told(searched, jobs):
    (study,) = studies(searched)
    for trial in study.trials:
        metrics, status = jobs[trial.number].data.metrics, jobs[trial.number].data.tags["status"]
        logged = [metrics["objective/auc"], metrics["objective/gap"]]
        assert logged == pytest.approx(trial.values or [math.nan] * 2, nan_ok=True)
        assert (status == "failed") == (trial.values is None)
        assert (metrics["val/gap"] == logged[1]) == (status in ("usable", "collapsed"))
    assert {run.data.tags["status"] for run in jobs.values()} >= {"usable", "near chance", "failed"}


def test_jobs_have_the_numbers_and_the_front_of_the_report(searched, sweep, jobs, best):
    (tradeoff,) = read_report(searched, searched / sweep.data.tags["folder"]).tradeoffs
    for job in tradeoff.jobs:
        run = jobs[job.number]
        assert run.data.tags["folder"] == f"jobs/{job.folder.name}"
        assert re.match(rf"job {job.number}\b", run.info.run_name)
    on_front = {number for number, run in jobs.items() if run.data.tags["front"] == "true"}
    assert on_front == {job.number for job in tradeoff.front(tradeoff.gap)}
    assert best[0] is jobs[tradeoff.recommended.number]
    assert not re.search(r"(?i)trial \d", (searched.parent / "printed").read_text())


def test_a_run_has_its_models_figures_and_the_rest_in_tables(searched, best):
    run, result = best
    model, metrics = result["model"], run.data.metrics
    assert len(metrics) <= 40
    assert len(run.data.params) <= 12
    assert len(model["seeds"]) == 2
    assert metrics["test/auc"] == model["test"]["auc"]["value"]
    figure = table(searched, run, "metrics").set_index(["split", "metric"]).loc["val", "delta_sp"]
    assert dict(figure[["value", "low", "high"]]) == pytest.approx(model["val"]["delta_sp"])
    seeds = table(searched, run, "seeds")["test/f1"].tolist()
    assert seeds == pytest.approx([each["test"]["f1"] for each in result["runs"]])
    rates = table(searched, run, "groups").query("split == 'test' & metric == 'positive_rate'")
    expected = {name: group["positive_rate"] for name, group in model["groups"]["test"].items()}
    assert dict(rates.set_index("group")["value"]) == pytest.approx(expected)
    assert (rates["low"] < rates["value"]).all()
    assert dict(table(searched, run, "settings").to_numpy())["trainer.threads"] == "1"


def test_a_selection_score_is_not_called_a_loss(searched, best):
    run = best[0]
    stored = pd.read_parquet(searched / run.data.tags["folder"] / "curves.parquet")
    curve = mlflow_client(searched).get_metric_history(run.info.run_id, "selection_score")
    assert [point.value for point in curve] == stored.query("seed == 0")["val_loss"].tolist()
    assert math.isnan(run.data.metrics["val_loss"])


def test_a_run_names_its_dataset_source_and_versions(searched, best):
    run, result = mlflow_client(searched).get_run(best[0].info.run_id), best[1]
    (used,) = run.inputs.dataset_inputs
    assert (used.dataset.name, used.dataset.digest) == (
        "synthetic",
        result["dataset"]["fingerprint"],
    )
    assert "synthetic" in mlflow.data.get_source(used).to_json()
    assert run.data.tags["mlflow.source.name"] == "fairsweep"
    assert run.data.tags["version.torch"] == result["versions"]["torch"]


def test_the_sweeps_run_tells_its_space_and_outcome_and_spans_its_jobs(sweep, jobs, best):
    tags = sweep.data.tags
    assert "fairness.lr: 1e-07, 0.02, 0.05" in tags["space"]
    assert tags["winner"] == best[0].info.run_name
    assert tags["winner"] in tags["mlflow.note.content"]
    assert all(map(math.isnan, sweep.data.metrics.values()))
    for run in jobs.values():
        assert run.data.metrics.keys() == sweep.data.metrics.keys()
        assert sweep.info.start_time <= run.info.start_time
        assert run.info.start_time <= run.info.end_time <= sweep.info.end_time
    assert best[0].info.start_time < best[0].info.end_time


def test_a_search_that_goes_on_keeps_one_number_a_job_and_one_winner(
    searched, sweep, cli, tmp_path
):
    shutil.copytree(searched.parent, tmp_path, dirs_exist_ok=True)
    words = shlex.split(sweep.data.tags["command"].replace("n_trials=8", "n_trials=11"))[1:]
    assert "behind" not in cli(*words).stdout
    jobs, (resumed,) = mlflow_runs(tmp_path / "outputs")
    assert resumed.info.start_time == sweep.info.start_time
    numbers = [run.data.tags["job"] for run in jobs if run.data.tags["job"] != "earlier"]
    assert sorted(map(int, numbers)) == list(range(len(numbers)))
    best = [run.info.run_name for run in jobs if run.data.tags["recommended"] == "true"]
    assert best == [resumed.data.tags["winner"]]
