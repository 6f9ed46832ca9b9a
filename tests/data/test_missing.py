"""Nodes without attributes, hidden on purpose or absent from the files."""

import numpy as np
import pandas as pd
import pytest

from fairsweep.audits.findings import audit
from fairsweep.data.cache import read_dataset
from fairsweep.errors import UserError
from fairsweep.planning.plan import plan
from fairsweep.training.fit import fit
from tests import people
from tests.graphs import load, on_cpu, predict, settings
from tests.training.test_contract import options

NODES = people.people()
EDGES = people.links(NODES)
FEATURES = ["income", "age", "debt", "job", "owner"]


def test_each_quarter_loses_its_share_to_the_mean():
    words = ("dataset.nodes=120", "dataset.scale=false")
    whole, few, many = (load(*words, f"dataset.missing_rate={rate}") for rate in (0, 0.1, 0.35))
    assert np.bincount(few.missing // 30).tolist() == [3] * 4
    assert np.bincount(many.missing // 30).tolist() == [11] * 4
    assert set(few.missing) < set(many.missing)
    np.testing.assert_array_equal(many.x[many.observed], whole.x[many.observed])
    assert np.allclose(many.x[many.missing], whole.x[many.observed].mean(0), atol=1e-6)
    for name in ("labels", "groups", "split"):
        np.testing.assert_array_equal(getattr(many, name), getattr(whole, name))
    np.testing.assert_array_equal(many.adjacency.sources, whole.adjacency.sources)


@pytest.fixture(scope="module", params=["given edges", "built edges", "published recipe"])
def twins(request, tmp_path_factory):
    """A dataset, and the same with other values in the hidden rows."""

    def read(nodes):
        folder = tmp_path_factory.mktemp("data")
        if request.param != "published recipe":
            edges = EDGES if request.param == "given edges" else None
            return people.load(folder, nodes, edges, missing_rate=0.3, use_sensitive=True)
        table = nodes[["income", "age"]].assign(WHITE=nodes.sex == "m", RECID=nodes.repaid == "yes")
        table.astype(int).to_csv(folder / "t.csv", index=False)
        np.savetxt(folder / "e.txt", EDGES.astype(int))
        files = ("dataset.table=t.csv", "dataset.edges=e.txt")
        return load("dataset=bail", *files, "dataset.missing_rate=0.3", folder=folder)

    first, changed = read(NODES), NODES.copy()
    changed.loc[first.missing, ["income", "age", "debt", "job"]] = [1e6, -5, np.nan, "spy"]
    return first, read(changed)


def test_hidden_values_reach_neither_the_data_nor_its_audit(twins):
    assert twins[0].fingerprint == twins[1].fingerprint
    assert audit(twins[0], 0.09) == audit(twins[1], 0.09)


@pytest.mark.parametrize("method", options("fairness"))
def test_hidden_values_reach_no_score(twins, method):
    chosen = settings(method, "trainer.epochs=3")
    found = [predict(fit(on_cpu(each), chosen, 0).model, on_cpu(each), each) for each in twins]
    pd.testing.assert_frame_equal(*found, check_exact=True)
    assert found[0].loc[twins[0].missing, ["cf", "consistency"]].isna().all(axis=None)
    assert found[0]["has_attributes"].sum() == 56


def test_proxies_and_flips_leave_hidden_rows_alone():
    dataset = load("dataset.missing_rate=0.5")
    graph, rows = on_cpu(dataset), dataset.observed
    expected = pd.DataFrame(dataset.x[rows]).corr("spearman").iloc[:-1, -1].abs()
    np.testing.assert_allclose(graph.correlations[:-1], expected)
    np.testing.assert_array_equal((graph.moved(1) != graph.x).any(1), rows)


def test_the_run_s_seed_draws_and_jobs_still_share_a_fingerprint(tmp_path):
    def job(*words):
        return plan(["dataset.nodes=100", f"output_dir={tmp_path}", *words])[0].jobs[0]

    def draws(job):
        return [tuple(read_dataset(run.dataset).missing) for run in job.runs]

    rate = "dataset.missing_rate=0.3"
    plain, fairac = job(rate, "fairness=none"), job(rate, "fairness=fairac", "seeds=[2,7]")
    assert len(set(draws(plain))) == 3
    assert draws(plain)[2] == draws(fairac)[0]
    assert plain.dataset == fairac.dataset
    assert plain.runs[2].key == job(rate, "fairness=none", "seeds=[2]").runs[0].key
    fixed = job(rate, "dataset.missing_seed=1")
    assert set(draws(fixed)) == {draws(plain)[1]}
    others = (plain, fixed, job(), job("dataset.missing_rate=0.4"))
    assert len({each.dataset["fingerprint"] for each in others}) == 4


@pytest.mark.parametrize("cell", ["", "NA", " n/a "])
def test_empty_rows_have_no_attributes_and_shape_no_column(tmp_path, cell):
    nodes = NODES.assign(split=np.resize(["train", "val", "test"], 80)).astype(object)
    nodes.loc[:9, FEATURES] = cell
    dataset = people.load(tmp_path, nodes, split_column="split")
    without = people.load(tmp_path, nodes[10:], split_column="split")
    assert dataset.missing.tolist() == list(range(10))
    np.testing.assert_array_equal(dataset.x[10:], without.x)
    assert np.allclose(dataset.x[:10], without.x.mean(0), atol=1e-6)
    assert people.edge_set(dataset) == people.edge_set(without)
    assert (dataset.labels >= 0).all()


def test_nodes_that_only_edges_name(tmp_path):
    edges = pd.concat([EDGES, pd.DataFrame({"lender": ["z9", "003"], "borrower": ["x1", "z9"]})])
    with pytest.raises(UserError, match=r"dataset\.edge_only_nodes=true"):
        people.load(tmp_path, NODES, edges)
    dataset = people.load(tmp_path, NODES, edges, edge_only_nodes=True)
    assert dataset.ids[dataset.missing].tolist() == ["x1", "z9"]
    assert {*dataset.labels[80:], *dataset.groups[80:]} == {-1}
    assert dataset.rows("none").tolist() == [80, 81]
    added = people.edge_set(dataset) - people.edge_set(people.load(tmp_path, NODES, EDGES))
    assert added == {frozenset(["z9", "x1"]), frozenset(["003", "z9"])}


@pytest.mark.parametrize(
    ("edges", "settings", "message"),
    [
        ("a,b\n001,002\n003,\n", {"edge_only_nodes": True}, "lacks a usable id: row 3"),
        ("a,b\nx1,x2\nx2,x3\n", {"edge_only_nodes": True}, "names no node of"),
        (None, {"edge_only_nodes": True}, "needs dataset.edges"),
        (None, {"missing_rate": 0.99}, "hides every node"),
        (None, {"missing_rate": 1}, "less than 1"),
    ],
)
def test_refusals(tmp_path, edges, settings, message):
    with pytest.raises(UserError, match=message):
        people.load(tmp_path, NODES, edges, **settings)
