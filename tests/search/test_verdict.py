import json

import pandas as pd
import pytest

from tests.harness import SMALL, results


def stored(folder, name):
    (path,) = folder.glob(f"outputs/sweeps/*/{name}.json")
    return json.loads(path.read_text())


def gap_on_test(folder):
    nodes = pd.read_parquet(folder / "model-predictions.parquet").query("split == 'test'")
    rates = nodes.groupby("group", observed=True)["decision"].mean()
    return 100 * (rates.max() - rates.min())


def test_a_search_hands_over_all_seeds_and_judges_that_very_model(cli, tmp_path):
    words = ["search=penalty", "dataset.nodes=2000", "trainer.epochs=40", "seeds=[7,8]"]
    done = cli(*words, "hydra.sweeper.n_trials=2", "hydra.launcher.n_jobs=1")
    assert done.returncode == 0, done.stderr
    found, outputs = stored(tmp_path, "recommendation"), tmp_path / "outputs"
    verdict, jobs = found["verdict"], results(outputs)
    assert verdict == stored(tmp_path, "sweep")["verdict"]
    assert (found["final"], verdict["recommended"]) == (True, found["folder"])
    best, plain = (jobs[verdict[key].removeprefix("jobs/")] for key in ("recommended", "plain"))
    assert best["model"]["seeds"] == plain["model"]["seeds"] == [7, 8]
    assert plain["config"]["fairness"]["weight"] == 0 < best["config"]["fairness"]["weight"]
    change = verdict["changes"]["delta_sp"]
    assert change["before"] == pytest.approx(gap_on_test(outputs / verdict["plain"]))
    assert change["after"] == pytest.approx(gap_on_test(outputs / found["folder"]))
    assert verdict["finding"] == "fairer"
    assert done.stdout.index("Best so far: ") < done.stdout.index("model is fairer than the plain")


def test_a_grid_of_plain_jobs_says_that_the_plain_one_is_recommended(cli, tmp_path):
    words = ["-m", SMALL[0], "trainer.epochs=40", "fairness=none", "fairness.lr=0.02,0.05"]
    done = cli(*words, "seeds=[0]", "hydra.launcher.n_jobs=1")
    verdict = stored(tmp_path, "sweep")["verdict"]
    assert (verdict["finding"], verdict["recommended"]) == ("plain", verdict["plain"])
    assert "The recommended model is the plain one" in done.stdout
