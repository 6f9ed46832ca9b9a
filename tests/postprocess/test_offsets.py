"""Post-processed jobs from the command's words to the saved model, without worker processes."""

import numpy as np
import pandas as pd
import pytest

from fairsweep.errors import UserError
from fairsweep.evaluation.metrics import measure
from fairsweep.files import read_json
from fairsweep.pipeline.gathering import write_result
from fairsweep.pipeline.seed import train_seed
from fairsweep.planning.plan import plan
from fairsweep.postprocess.thresholds import Thresholds
from fairsweep.predictors.saved import load_model
from fairsweep.training import fit
from tests.people import links, people, save

NODES = people(400)
NODES.loc[:19, "sex"] = None
EDGES = links(NODES)
WORDS = [
    *("dataset=custom", "dataset.id=person", "dataset.label=repaid", "dataset.sensitive=[sex,age]"),
    *("dataset.cuts={age:40}", "fairness=none", "backbone=linear", "fairness.lr=0.1"),
    *("trainer.epochs=10", "seeds=[0]"),
]


def finish(folder, *words, rerun=False):
    """The job's folder."""
    tables = {"nodes": NODES, "edges": EDGES}
    files = [f"dataset.{k}={save(table, folder / f'{k}.csv')}" for k, table in tables.items()]
    [job] = plan([*WORDS, *files, *words, f"output_dir={folder}"])[0].jobs
    assert train_seed(job.runs[0], rerun) is None
    write_result(job)
    return job.folder


def rows(job):
    return pd.read_parquet(job / "predictions.parquet")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    return finish(tmp_path_factory.mktemp("thresholds"), "postprocess=thresholds")


def test_the_saved_model_repeats_every_score_but_those_of_validation_nodes(job):
    nodes, scored = rows(job), load_model(job).predict(NODES.drop(columns="repaid"), EDGES)
    same = np.isclose(scored["score"], nodes["score"], atol=1e-6)
    assert same[nodes["split"] != "val"].all()
    assert not same[nodes["split"] == "val"].all()
    assert (nodes["decision"] == (nodes["score"] > 0)).all()
    run = read_json(job / "result.json")["runs"][0]
    for part in ("val", "test"):
        assert measure(nodes[nodes["split"] == part]) == run[part]


def test_offsets_are_added_by_name_and_the_model_is_trained_once(job, monkeypatch):
    monkeypatch.setattr(fit, "fitting", lambda *_: pytest.fail("trained again"))
    plain = finish(job.parents[1])
    offsets = read_json(job / "models/seed-0/model.json")["offsets"]
    names = "sex=" + NODES["sex"] + np.where(NODES["age"] > 40, " & age>40", " & age<=40")
    expected = names.map(offsets["groups"]).fillna(offsets["unknown"])
    assert expected.nunique() > 2
    shouted = NODES.assign(sex=NODES["sex"].str.upper()).query("sex != 'F'")
    edges = EDGES[EDGES.isin(set(shouted["person"])).all(axis=1)]
    after, before = (load_model(each).predict(shouted, edges)["score"] for each in (job, plain))
    np.testing.assert_allclose(after - before, expected[shouted.index], atol=1e-5)
    after, before = (read_json(each / "result.json")["runs"][0] for each in (job, plain))
    assert after["train_seconds"] == before["train_seconds"]
    with pytest.raises(pytest.fail.Exception, match="trained again"):
        finish(job.parents[1], rerun=True)


def test_a_seed_is_collapsed_if_only_its_saved_offsets_are(job, tmp_path, monkeypatch):
    def lenient_on_all(self, sample):
        return np.full(sample.group_count + 1, 99.0 * (len(sample.scores) > 50))

    monkeypatch.setattr(Thresholds, "fit", lenient_on_all)
    runs = [
        read_json(folder / "result.json")["runs"][0]
        for folder in (job, finish(tmp_path, "postprocess=thresholds"))
    ]
    assert runs[1]["val"]["positive_rate"] < 80 < runs[1]["test"]["positive_rate"]
    assert [run["collapsed"] for run in runs] == [False, True]


@pytest.mark.parametrize("feature", [False, True])
def test_cf_counts_the_decisions_that_the_saved_model_changes_with_the_group(feature, tmp_path):
    job = finish(tmp_path, "postprocess=thresholds", f"dataset.use_sensitive={feature}")
    nodes, model = rows(job), load_model(job)
    versions = [NODES.assign(sex=sex, age=age) for sex in "fm" for age in (20, 60)]
    decisions = np.array([model.predict(each, EDGES)["decision"] for each in versions])
    expected = (decisions != nodes["decision"].to_numpy()).sum(0) / 3
    counted = (nodes["split"] != "val") & NODES["sex"].notna()
    assert expected[counted].any()
    np.testing.assert_allclose(nodes["cf"][counted], expected[counted])
    assert nodes["cf"][NODES["sex"].isna()].isna().all()


def test_nodes_that_only_the_edges_name_have_an_unknown_group(job):
    model, known = load_model(job), NODES.iloc[:-1]
    empty = pd.concat([known, NODES[["person"]].iloc[-1:]])
    tables = (model.predict(each, EDGES, edge_only_nodes=True) for each in (known, empty))
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (NODES.drop(columns="age"), "no column age, which the model's threshold per group needs"),
        (NODES.replace({"sex": {"f": "female"}}), "groups that the model does not know.*'female'"),
    ],
)
def test_missing_and_unseen_groups_are_refused(job, nodes, message):
    with pytest.raises(UserError, match=message):
        load_model(job).predict(nodes, EDGES)


def test_a_postprocessor_of_your_own_is_a_module_and_a_yaml_file(job, tmp_path, monkeypatch):
    (tmp_path / "lifting.py").write_text(
        "import numpy as np\n"
        "from fairsweep.postprocess.base import Postprocessor\n"
        "class Lift(Postprocessor):\n"
        "    def __init__(self, *, by: float):\n"
        "        self.by = by\n"
        "    def fit(self, sample):\n"
        "        return np.full(sample.group_count + 1, self.by)\n"
    )
    (tmp_path / "postprocess").mkdir()
    (tmp_path / "postprocess/lift.yaml").write_text("_target_: lifting.Lift\nname: lift\nby: 0\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(fit, "fitting", lambda *_: pytest.fail("trained again"))
    words = [f"--config-dir={tmp_path}", "postprocess=lift", "postprocess.by=2"]
    lifted, plain = finish(job.parents[1], *words), finish(job.parents[1])
    np.testing.assert_allclose(rows(lifted)["score"], rows(plain)["score"] + 2)
    scores = load_model(lifted).predict(NODES, EDGES)["score"]  # with no package to trust
    np.testing.assert_allclose(scores, rows(lifted)["score"], atol=1e-6)
