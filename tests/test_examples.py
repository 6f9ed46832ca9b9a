"""The commands of examples/README.md, with fewer epochs and seeds."""

import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(
        EXAMPLES, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("outputs")
    )
    monkeypatch.chdir(tmp_path)
    runpy.run_path("loans.py")


def test_own_dataset_backbone_and_method(cli, tmp_path):
    parts = ["dataset=loans", "backbone=diffusion", "fairness=equal_means", "fairness.strength=0,1"]
    quick = ["seeds=[0]", "trainer.epochs=100", "hydra.launcher.n_jobs=1"]
    done = cli("--config-dir", "conf", "-m", *parts, *quick)
    assert done.returncode == 0, done.stderr
    gaps = {}
    for job in (tmp_path / "outputs/jobs").iterdir():
        result = json.loads((job / "result.json").read_text())
        gaps[result["config"]["fairness"]["strength"]] = result["runs"][0]["val"]["delta_sp"]
    assert gaps[1] < gaps[0] / 2

    files = ["--nodes", "people.csv", "--edges", "links.csv", "--out", "scores.parquet"]
    done = cli(job, *files, "--trust", "diffusion", module="fairsweep.predict")
    assert done.returncode == 0, done.stderr
    logged = pd.read_parquet(job / "predictions.parquet")
    rows = logged["split"] != "val"  # those were scored before test nodes joined
    scores = pd.read_parquet("scores.parquet")["score"]
    np.testing.assert_allclose(scores[rows], logged["score"][rows], atol=1e-5)


def test_the_python_script():
    table = runpy.run_path("from_python.py")["results"].table()
    assert table["fairness"].tolist() == ["none", "nifty"]
    assert (table["auc"] > 65).all()
