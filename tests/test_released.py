"""What release 0.1.0 wrote, and code in the style that it taught, still work."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

from fairsweep import load_model

FIXTURE = Path(__file__).parent / "fixtures/format-1"
SCORES, FIGURES = (json.loads((FIXTURE / f"{n}.json").read_text()) for n in ("scores", "figures"))
DATA = ["dataset=custom", "dataset.nodes=people.csv", "dataset.edges=links.csv"]
DATA += ["dataset.id=person", "dataset.label=repaid", "dataset.sensitive=sex"]
MEANT = "dataset.legitimate=income"  # it all but tells the label, which the release let pass
PARTS = ("val", "test")
QUICK = ["seeds=[0]", "trainer.epochs=60", "hydra.launcher.n_jobs=1", MEANT]


@pytest.fixture
def outputs(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True) / "outputs"


def reported(cli, folder):
    """Each job's figures on the page, by the name of its folder."""
    done = cli(folder, module="fairsweep.report")
    assert done.returncode == 0, done.stderr
    page = (folder / "report.html").read_text()
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert not data["failures"]
    return {
        job["folder"]: job | {"recommended": job["number"] == tradeoff["advice"]["job"]}
        for tradeoff in data["tradeoffs"]
        for job in tradeoff["jobs"]
    }


def assert_as_released(jobs, names):
    """The release showed means over seeds. A collapsed seed's gaps are no longer shown."""
    for name in names:
        job, released = jobs[name], FIGURES[name]
        collapsed = any(run[4] for run in job["runs"])
        for metric in (m for m in released["test"] if not (collapsed and m.startswith("delta_"))):
            assert job["overSeeds"][metric] == released["test"][metric]
            if len(job["runs"]) == 1:
                assert all(job[part][metric][0] == released[part][metric][0] for part in PARTS)


def trials(outputs):
    address = f"sqlite:///{outputs / 'optuna.db'}"
    return {
        name: [
            (t.params, t.values) for t in optuna.load_study(study_name=name, storage=address).trials
        ]
        for name in optuna.get_all_study_names(address)
    }


@pytest.mark.parametrize("job", SCORES)
def test_a_model_scores_alike(job):
    released = SCORES[job]
    files = [name and FIXTURE / name for name in (released["nodes"], released["edges"])]
    scored = load_model(FIXTURE / "outputs/jobs" / job / "models/seed-0").predict(*files)
    np.testing.assert_allclose(scored["score"], released["scores"], atol=1e-5)
    assert scored["decision"].tolist() == [int(score > 0) for score in released["scores"]]


def test_the_command_gives_the_logged_scores(cli, outputs):
    [job] = outputs.glob("jobs/*-fairac-*")
    files = ["--nodes", "people.csv", "--edges", "links.csv", "--out", "scores.parquet"]
    done = cli(job / "models/seed-0", *files, module="fairsweep.predict")
    assert done.returncode == 0, done.stderr
    scored, logged = outputs.parent / "scores.parquet", job / "predictions.parquet"
    np.testing.assert_allclose(*(pd.read_parquet(f)["score"] for f in (scored, logged)), atol=1e-5)


def test_the_report_has_the_same_figures_and_recommendations(cli, outputs):
    jobs = reported(cli, outputs)
    assert jobs.keys() == FIGURES.keys()
    assert_as_released(jobs, FIGURES)
    changed = [
        name for name in FIGURES if jobs[name]["recommended"] != FIGURES[name]["recommended"]
    ]
    assert changed == ["custom-nifty-30a7cd2a865d7d43"]  # the seed that it hands over is useless
    assert jobs[changed[0]]["flaws"]["sp_eo"] in ("near chance", "collapsed")


@pytest.mark.parametrize("name", ["grid", "none"])
def test_a_sweep_reports(cli, outputs, name):
    [sweep] = outputs.glob(f"sweeps/{name}-*")
    listed = json.loads((sweep / "sweep.json").read_text())["jobs"]
    jobs = reported(cli, sweep)
    assert jobs.keys() == {Path(job["folder"]).name for job in listed}
    assert_as_released(jobs, jobs)


def test_the_same_search_again_leaves_the_old_jobs_and_study_whole(cli, outputs):
    before = trials(outputs)
    assert list(map(len, before.values())) == [2]
    [sweep] = outputs.glob("sweeps/none-*/sweep.json")
    done = cli(*json.loads(sweep.read_text())["command"], MEANT)
    assert done.returncode == 0, done.stderr
    assert before.items() < trials(outputs).items()
    jobs = reported(cli, outputs)
    assert len(jobs) == len(FIGURES) + 2
    assert_as_released(jobs, FIGURES)
    for path in (FIXTURE / "outputs").glob("[js]*/*/**/*.*"):
        assert (outputs.parent / path.relative_to(FIXTURE)).read_bytes() == path.read_bytes()


def test_a_new_job_is_compared_with_an_old_one(cli, outputs):
    done = cli(*DATA, *QUICK, "fairness=fairgb")
    assert done.returncode == 0, done.stderr
    [old] = outputs.glob("jobs/*-penalty-*")
    done = cli(outputs, "--baseline", old.name, module="fairsweep.report")
    assert done.returncode == 0, done.stderr
    data = json.loads(
        re.search(r'id="data">(.*?)</script>', (outputs / "report.html").read_text())[1]
    )
    [tradeoff] = (b for b in data["tradeoffs"] if "fairgb" in b["jobs"][0]["folder"])
    assert "auc" in tradeoff["comparison"]["rows"][0]["found"]


@pytest.mark.parametrize("protocol", ["transductive", "inductive"])
def test_the_released_example_of_a_method(cli, outputs, protocol):
    if protocol == "inductive":  # the changelog's upgrade step
        path = outputs.parent / "equal_means.py"
        path.write_text(path.read_text().replace("self.groups[part.rows]", "part.groups"))
    chosen = [f"dataset.protocol={protocol}", "fairness=equal_means", "fairness.strength=0,1"]
    done = cli("--config-dir", "conf", "-m", *DATA, *QUICK, *chosen)
    assert done.returncode == 0, done.stderr
    curves = outputs.glob("jobs/*-equal_means-*/curves.parquet")
    first, second = (pd.read_parquet(path)["train_loss"] for path in curves)
    assert first[0] != second[0]
