"""`make tracking`: a long search, killed and resumed, through a real server to a served model."""

import json
import os
import signal
import sys
import urllib.request
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from fairsweep.predictors.saved import load_model
from fairsweep.ui import SECLUDED
from tests.harness import (
    add_plugin,
    answers,
    daemon,
    files_holding,
    free_port,
    mlflow_runs,
    mlflow_server,
    start,
    studies,
    trainings,
    wait_until,
)
from tests.people import links, people

TRIALS = 105
SEARCH = ["dataset=custom", "dataset.nodes=people.csv", "dataset.edges=links.csv", "seeds=[0,1]"]
SEARCH += ["dataset.id=person", "dataset.label=repaid", "dataset.sensitive=sex", "search=none"]
SEARCH += [f"hydra.sweeper.n_trials={TRIALS}", "hydra.sweeper.max_failure_rate=1.0"]
SEARCH += [
    "fairness.trouble=choice(none,calm,raise)",
    "trainer.epochs=8",
    "tracking.send_model=true",
]
SEARCH += ["hydra.launcher.n_jobs=1", "hydra.sweeper.sampler.n_startup_trials=1000"]


def test_a_long_search_ends_in_a_served_model(tmp_path):
    rows = people(200).assign(person=lambda table: "person-" + table["person"])
    rows.to_csv(tmp_path / "people.csv", index=False)
    links(rows).to_csv(tmp_path / "links.csv", index=False)
    outputs = tmp_path / "outputs"
    with mlflow_server(tmp_path / "server", free_port()) as address:
        words = [*add_plugin(tmp_path)[:2], *SEARCH, f"tracking.uri={address}"]
        (tmp_path / "gate").write_text("20")
        killed = start(tmp_path, *words)
        wait_until(lambda: len(trainings(tmp_path)) > 20 or killed.poll() is not None)
        os.killpg(killed.pid, signal.SIGKILL)
        printed = killed.communicate()[0]
        assert killed.returncode == -signal.SIGKILL, printed
        (tmp_path / "gate").unlink()
        resumed = start(tmp_path, *words)
        printed = resumed.communicate()[0]
        assert (resumed.returncode, "behind" in printed) == (0, False), printed

        jobs, (sweep,) = mlflow_runs(address)
        numbered = {run.data.tags["job"]: run for run in jobs}
        (study,) = studies(outputs)
        assert len(numbered) == len(jobs) > TRIALS
        for trial in study.trials:
            run = numbered[str(trial.number)]
            assert run.info.status == ("FINISHED" if trial.values else "FAILED")
            assert not trial.values or run.data.metrics["objective/gap"] == trial.values[1]
            assert sweep.info.start_time <= run.info.start_time <= run.info.end_time
            assert run.info.end_time <= sweep.info.end_time
        assert any("the method broke" in run.data.tags.get("error", "") for run in jobs)
        assert not files_holding(tmp_path / "server", "person-0")
        (best,) = (run for run in jobs if run.data.tags["recommended"] == "true")
        assert sweep.info.status == "FINISHED"
        assert best.info.run_name == sweep.data.tags["winner"]

        mlflow.set_tracking_uri(address)
        mlflow.register_model(sweep.data.tags["model"], "loans")
        job, port = outputs / best.data.tags["folder"], free_port()
        new = people(2, seed=1).assign(person=["ann", "bo"], debt=[None, 1.0])
        ends = new.assign(linked_to=[["person-003", "person-004", "bo"], ["person-040"]])
        command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", "models:/loans/1"]
        command += ["--env-manager=local", "--host=127.0.0.1", f"--port={port}"]
        tools = tmp_path / "tools"  # all that it needs on its PATH, which keeps Docker off it
        tools.mkdir()
        for program in (Path("/bin/bash"), Path(sys.executable).with_name("uvicorn")):
            (tools / program.name).symlink_to(program)
        settings = os.environ | SECLUDED | {"PATH": str(tools), "MLFLOW_TRACKING_URI": address}
        settings["SERVING_MODEL_CONFIG"] = json.dumps({"graph": str(job / "graph")})
        with daemon(command, tmp_path / "served.log", env=settings, cwd=tmp_path) as server:
            wait_until(
                lambda: answers(f"http://127.0.0.1:{port}/ping") or server.poll() is not None
            )
            body = f'{{"dataframe_records": {ends.to_json(orient="records")}}}'.encode()
            request = urllib.request.Request(
                f"http://127.0.0.1:{port}/invocations", body, {"Content-Type": "application/json"}
            )
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            served = pd.DataFrame(json.load(direct.open(request))["predictions"])
    edges = ends.explode("linked_to")[["person", "linked_to"]].set_axis(["from", "to"], axis=1)
    expected = load_model(job).predict(new, edges)
    assert served["score"].tolist() == pytest.approx(expected["score"].tolist())
