"""`dataset.edge_weight`: what the rows of an edge table weigh."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Data

import fairsweep
from fairsweep import UserError
from fairsweep.audits.findings import audit
from fairsweep.data.account import account
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.cache import read_dataset, write_dataset
from fairsweep.data.own.table import Dialect, Table
from fairsweep.data.own.weights import Links
from tests.people import ROLES, load, people, weighted_links
from tests.test_api import dataset_of

NODES = people()
EDGES = weighted_links(NODES)
GRAPH = nx.from_pandas_edgelist(
    EDGES.rename(columns={"amount": "weight"}), *EDGES.columns[:2], True
)
GRAPH.add_nodes_from(NODES["person"])
DENSE = nx.to_numpy_array(GRAPH, NODES["person"].tolist())


def weighted(folder, edges=EDGES, **settings):
    return load(folder, NODES, edges, **{"edge_weight": "amount", **settings})


def assert_weighs(dataset, dense=DENSE):
    present = dense[dataset.present][:, dataset.present]
    expected = dense / present[present > 0].mean() + np.eye(len(dense))
    np.testing.assert_allclose(dataset.adjacency.valued.toarray(), expected, rtol=1e-6)
    assert dataset.adjacency.entries == np.count_nonzero(expected)


def mirrored(edges):
    return edges.rename(columns={"lender": "borrower", "borrower": "lender"})


@pytest.mark.parametrize(
    "edges",
    [
        EDGES,
        EDGES[["amount", "borrower", "lender"]],
        EDGES.assign(amount=EDGES["amount"] * 1e25),
        EDGES.assign(amount=EDGES["amount"] * 1e-60),
        pd.concat([EDGES, mirrored(EDGES[::2])]),
        pd.concat([EDGES, pd.DataFrame([["001", "001", 70.0]], columns=EDGES.columns)]),
        EDGES.to_csv(index=False, sep=";", decimal=","),
    ],
    ids=["plain", "first", "huge", "tiny", "both ways", "self-loop", "decimal commas"],
)
def test_the_mean_link_of_training_weighs_as_much_as_a_self_loop(tmp_path, edges):
    assert_weighs(weighted(tmp_path, edges))


def test_other_files_give_the_same_weights(tmp_path):
    EDGES.to_parquet(tmp_path / "links.parquet")
    nx.write_graphml(GRAPH, tmp_path / "links.graphml")
    nx.write_weighted_edgelist(GRAPH, tmp_path / "links.txt")
    for name, column in (("parquet", "Amount"), ("graphml", "weight"), ("txt", 3)):
        assert_weighs(weighted(tmp_path, tmp_path / f"links.{name}", edge_weight=column))


def test_weights_that_look_like_ids_are_no_end(tmp_path):
    nodes = NODES.assign(person=range(80))
    edges = EDGES.astype(int).assign(amount=np.arange(len(EDGES)) % 79 + 1)
    dataset = load(tmp_path, nodes, edges[["amount", "lender", "borrower"]], edge_weight="amount")
    dense = np.zeros((80, 80))
    dense[edges["lender"], edges["borrower"]] = edges["amount"]
    assert_weighs(dataset, dense + dense.T)


def test_an_end_is_no_weight(tmp_path):
    with pytest.raises(UserError, match="names to, which holds an end"):
        weighted(tmp_path, EDGES.set_axis(["from", "to", "amount"], axis=1), edge_weight="to")


def test_graph_objects_bring_their_weights(tmp_path):
    pairs = np.stack(DENSE.nonzero())
    data = Data(torch.randn(80, 2), torch.tensor(pairs), y=torch.arange(80) % 2)
    data.edge_weight = torch.tensor(DENSE[tuple(pairs)])
    for tables in (
        fairsweep.from_frames(NODES, EDGES, edge_weight="amount", **ROLES),
        fairsweep.from_frames(NODES, GRAPH, **ROLES),
        fairsweep.from_frames(NODES, DENSE, **ROLES),
        fairsweep.from_frames(NODES, nx.adjacency_matrix(GRAPH, list(NODES["person"])), **ROLES),
        fairsweep.from_pyg(data, np.arange(80) // 40),
    ):
        assert_weighs(dataset_of(tables, tmp_path))
    plain = fairsweep.from_frames(NODES, GRAPH, edge_weight=None, **ROLES)
    assert dataset_of(plain, tmp_path).adjacency.weights is None


def test_a_weight_of_zero_is_no_link(tmp_path):
    edges = EDGES.assign(amount=EDGES["amount"].mask(EDGES.index < 5, 0))
    found = weighted(tmp_path, edges)
    assert found.fingerprint == weighted(tmp_path, EDGES[5:]).fingerprint
    assert "(5 repeat a pair, weigh 0 or" in account(found)["Edges"]
    with pytest.raises(UserError, match=r"add dataset\.edge_weight=amount"):
        load(tmp_path, NODES, edges)
    with pytest.raises(UserError, match="no link outside the test split weighs above zero"):
        weighted(tmp_path, EDGES.assign(amount=0))


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("-2", "negative"),
        ("", "empty"),
        ("inf", "no numbers"),
        ("NA", "no numbers"),
        ("1e99", "bey"),
    ],
)
def test_a_bad_weight_is_refused_with_its_row(tmp_path, cell, problem):
    edges = EDGES.assign(amount=EDGES["amount"].astype(str).mask(EDGES.index == 7, cell))
    with pytest.raises(UserError, match=rf"column amount has .*{problem}.*: row 9 \('{cell}'\)\."):
        weighted(tmp_path, edges)


@pytest.mark.parametrize("again", [EDGES[3:4], mirrored(EDGES[3:4]).assign(amount=0)])
def test_two_weights_for_one_pair_are_refused_until_they_are_combined(tmp_path, again):
    edges = pd.concat([EDGES, again])
    with pytest.raises(UserError, match=rf"row 5 .*, row {len(edges) + 1} .*edge_repeats=sum"):
        weighted(tmp_path, edges)
    assert_weighs(weighted(tmp_path, edges, edge_repeats="max"))


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 9)), min_size=1),
    st.sampled_from(["sum", "mean", "max"]),
)
def test_rows_combine_over_both_directions(rows, repeats):
    table = Table.from_frame("edges", pd.DataFrame(rows, columns=list("abw")), Dialect())
    links = Links.read(table, "w", np.array(rows).T[:2], repeats)
    expected = np.eye(5)
    for a, b in np.argwhere(expected == 0):
        if weights := [w for *ends, w in rows if {*ends} == {a, b}]:
            expected[a, b] = getattr(np, repeats)(weights)
    found = Adjacency.from_pairs(links.pairs, 5, links.weights)
    np.testing.assert_allclose(found.valued.toarray(), expected, rtol=1e-6)
    assert found.entries == np.count_nonzero(expected)


def test_the_weights_of_test_people_leave_no_trace_in_training(tmp_path):
    dataset = weighted(tmp_path)
    theirs = EDGES.isin(dataset.ids[~dataset.present]).any(axis=1)
    other = weighted(tmp_path, EDGES.assign(amount=EDGES["amount"].mask(theirs, 1e9)))
    assert other.fingerprint != dataset.fingerprint
    assert other.for_fitting().fingerprint == dataset.for_fitting().fingerprint
    whole = dataset.adjacency.valued.toarray()[dataset.present][:, dataset.present]
    np.testing.assert_array_equal(dataset.for_fitting().adjacency.valued.toarray(), whole)


def test_a_wild_weight_is_cut_back_and_counted(tmp_path):
    edges = EDGES.assign(amount=np.where(EDGES.index == 0, 1e20, 2))
    dataset = weighted(tmp_path, edges, protocol="transductive")
    assert dataset.adjacency.weights.max() / dataset.adjacency.weights.min() == pytest.approx(100)
    assert account(dataset)["Weights"].endswith("1 cut back to 200")


def test_the_cache_keeps_them(tmp_path):
    write_dataset(weighted(tmp_path), tmp_path / "cached.npz")
    assert_weighs(read_dataset(tmp_path / "cached.npz"))


def test_unused_weights_are_pointed_out(tmp_path):
    assert "add dataset.edge_weight=amount" in account(load(tmp_path, NODES, EDGES))["Weights"]
    assert "Weights" not in account(load(tmp_path, NODES, EDGES, edge_unused=["amount"]))


def test_the_audit_shows_how_much_weight_stays_within_a_group(tmp_path):
    sex = NODES.set_index("person")["sex"]
    same = EDGES["lender"].map(sex) == EDGES["borrower"].map(sex)
    dataset = replace(
        weighted(tmp_path, EDGES.assign(amount=1 + 8 * same)), protocol="transductive"
    )
    [table] = (each for each in audit(dataset, 0.1)["sections"] if each["title"] == "Weights")
    expected = [100 * same.mean(), 900 * same.sum() / (len(same) + 8 * same.sum())]
    assert table["rows"][0][:2] == pytest.approx(expected, abs=0.06)
