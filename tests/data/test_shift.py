"""Input to be scored is held against what the model was trained on."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairsweep import UserError, load_model
from fairsweep.data.account import account
from tests.people import links, load, people, save
from tests.test_predict import train_own


def borrowers(rows, seed=0):
    rng = np.random.default_rng([seed, 1])
    gains = rng.lognormal(8, 1, rows).round() * (rng.random(rows) < 0.1)
    return people(rows, seed).assign(gains=gains)


NODES = borrowers(800)
EDGES = links(NODES)


def trained(folder, *words):
    edges = f"dataset.edges={save(EDGES, folder / 'links.csv')}"
    return load_model(train_own(folder, edges, "fairness=none", *words, nodes=NODES)[0])


@pytest.fixture(scope="module", params=["true", "false"])
def model(tmp_path_factory, request):
    return trained(tmp_path_factory.mktemp("shift"), f"dataset.scale={request.param}")


@given(seed=st.integers(1, 10**6), rows=st.sampled_from([1, 2, 3, 30, 400]))
def test_new_people_of_the_same_kind_are_scored(model, seed, rows):
    nodes = borrowers(rows, seed)
    edges = links(nodes, seed) if rows > 5 else EDGES[:0]
    assert len(model.predict(nodes, edges, separate=True)) == rows


def joined(new, seed=1):
    """The training files with these people, who link to anyone, appended."""
    new = new.assign(person="new" + new["person"])
    nodes = pd.concat([NODES, new], ignore_index=True)
    added = links(nodes, seed)[: 6 * len(new)].assign(lender=np.tile(new["person"], 6))
    return nodes, pd.concat([EDGES, added])


@given(seed=st.integers(1, 10**6), rows=st.sampled_from([1, 2, 10, 100]))
def test_appended_people_with_mild_drift_are_scored(model, seed, rows):
    new = borrowers(rows, seed)
    nodes, edges = joined(new.assign(income=1.2 * new["income"], age=new["age"] + 3), seed)
    assert len(model.predict(nodes, edges)) == len(NODES) + rows


@pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"income": lambda new: new["income"] / 1000}, "Column income: 30 of 30 new nodes lie"),
        ({"debt": np.nan}, "Column debt: 30 of 30 new nodes are empty"),
        ({"job": "pilot"}, "Column job: 30 of 30 new nodes hold"),
        (dict.fromkeys(NODES.columns[1:], np.nan), "30 of 30 new nodes have no attributes"),
    ],
)
def test_the_training_rows_do_not_drown_the_faults_of_new_ones(model, changes, message, step):
    nodes, edges = joined(borrowers(30, 1).assign(**changes))
    with pytest.raises(UserError, match=message):
        model.predict(nodes[::step], edges)


def test_newcomers_who_come_alone_are_judged_too(model):
    nodes, edges = joined(borrowers(30, 1))
    new, added = nodes[len(NODES) :], edges[len(EDGES) :]
    assert len(model.predict(new, added)) == 30
    with pytest.raises(UserError, match="Column income: 30 of 30 nodes lie"):
        model.predict(new.assign(income=new["income"] / 1000), added)
    with pytest.raises(UserError, match="30 of 30 nodes have under half"):
        model.predict(pd.concat([NODES[:200], new]), added[:0])
    with pytest.raises(UserError, match="The edges name 3 people that nodes lacks"):
        model.predict(new[3:], added, edge_only_nodes=True)


def test_new_people_with_the_old_edge_file_are_refused(model):
    with pytest.raises(UserError, match="30 of 30 new nodes have under half"):
        model.predict(joined(borrowers(30, 1))[0], EDGES)


def test_training_rows_without_attributes_are_not_taken_for_new_ones(tmp_path):
    nodes = pd.concat([NODES[:750], NODES[750:][["person"]]])
    edges = f"dataset.edges={save(EDGES, tmp_path / 'links.csv')}"
    model = load_model(train_own(tmp_path, edges, "fairness=none", nodes=nodes)[0])
    assert len(model.predict(nodes, EDGES)) == len(nodes)


def test_a_longer_table_of_others_has_no_new_part(model):
    nodes = borrowers(830, 1).sort_values("income")
    assert len(model.predict(nodes.assign(person="x" + nodes["person"]), "x" + links(nodes))) == 830


def test_a_few_training_values_are_too_few_to_refuse_others_by(tmp_path):
    nodes = NODES.assign(gains=0, part=np.resize(["train", "val", "test"], len(NODES)))
    nodes.loc[[0, 3, 6], "gains"] = 900, 1000, 1100
    words = ["fairness=none", "backbone=linear", "dataset.split_column=part"]
    model = load_model(train_own(tmp_path, *words, nodes=nodes)[0])
    assert len(model.predict(NODES.assign(gains=np.linspace(950, 1900, len(NODES))))) == len(NODES)


def test_a_part_of_the_population_is_scored(model):
    nodes = NODES[(NODES["age"] > 55) & (NODES["job"] == "clerk")]
    assert len(model.predict(nodes, links(nodes))) == len(nodes)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("income", NODES["income"] * 100),
        ("income", NODES["income"] / 1000),
        ("income", NODES["income"].mask(NODES.index < 80, NODES["income"] * 100)),
        ("income", 0),
        ("income", None),
        ("gains", NODES["gains"] * 100),
        ("debt", None),
        ("owner", None),
        ("job", None),
        ("job", NODES["job"].replace({"clerk": "employé"})),
    ],
)
def test_a_changed_column_is_refused_by_name_until_it_is_allowed(model, column, values):
    nodes = NODES.assign(**{column: values})
    with pytest.raises(UserError, match=rf"(?s)Column {column}: .*allow=\['{column}'\]"):
        model.predict(nodes, EDGES, allow="age")
    assert len(model.predict(nodes, EDGES, allow=[column.upper()])) == len(NODES)


@pytest.mark.parametrize("kept", [0, len(EDGES) // 4])
def test_lost_links_are_refused_until_they_are_allowed(model, kept):
    with pytest.raises(UserError, match=r"(?s)under half of the usual.*--allow=links"):
        model.predict(NODES, EDGES[:kept], prefix="--")
    assert len(model.predict(NODES, EDGES[:kept], allow="links")) == len(NODES)


def test_neighbours_without_their_rows_are_refused(model):
    with pytest.raises(UserError, match="The edges name 3 people that nodes lacks"):
        model.predict(NODES[3:], EDGES, separate=True, edge_only_nodes=True)
    ids_alone = pd.concat([NODES[:200], NODES[200:][["person"]]])
    with pytest.raises(UserError, match="600 of 800 nodes have no attributes"):
        model.predict(ids_alone, EDGES)
    scores = model.predict(
        NODES[3:], EDGES, separate=True, edge_only_nodes=True, allow="no_attributes"
    )
    assert len(scores) == len(NODES)


def test_a_model_that_ignores_the_graph_misses_no_links(tmp_path):
    model = trained(tmp_path, "backbone=sign", "backbone.hops=0")
    assert model.predict(NODES, EDGES[:0]).equals(model.predict(NODES, EDGES))


def test_a_wild_cell_is_named_and_counts_as_no_more_than_the_limit(model, caplog):
    def scores(income):
        nodes = NODES.assign(income=NODES["income"].mask(NODES.index == 6, income))
        return model.predict(nodes, EDGES)["score"]

    assert scores(999999999).equals(scores(NODES["income"].max() + np.ptp(NODES["income"])))
    assert "column income: these rows lie far outside" in caplog.text
    assert "in doubt: row 7." in caplog.text


@pytest.mark.parametrize("column", ["income", "gains"])
@pytest.mark.parametrize("wild", [999999999, -999999999])
def test_a_wild_training_cell_leaves_the_other_rows_as_they_were(tmp_path, column, wild):
    clean = load(tmp_path, NODES, EDGES)
    row = clean.rows("train")[0]
    spoilt = load(tmp_path, NODES.assign(**{column: NODES[column].mask(NODES.index == row, wild)}))
    np.testing.assert_allclose(*(np.delete(d.x, row, 0) for d in (clean, spoilt)), atol=0.03)
    assert f"cut back in: {column} (id {row:03})" in account(spoilt)["Columns"]
