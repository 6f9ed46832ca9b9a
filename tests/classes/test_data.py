import numpy as np
import pandas as pd
import pytest

from fairsweep.audits.findings import audit
from fairsweep.components import check, factory
from fairsweep.data.cache import prepare, read_dataset, require_usable
from fairsweep.data.download import DataFolder
from fairsweep.data.invention import gain_from_edges
from fairsweep.data.similarity import Similarity
from fairsweep.errors import UserError
from fairsweep.planning.plan import plan
from tests import people
from tests.classes.tables import ROLES, TIERS, communities, customers

NODES = customers(300)


def load(folder, nodes, edges=None, **settings):
    files = {"nodes": str(people.save(nodes, folder / "nodes.csv")), "neighbours": 0}
    if edges is not None:
        files |= {"edges": str(people.save(edges, folder / "edges.csv")), "neighbours": None}
    checked = check("dataset", {**people.DEFAULTS, **ROLES, **files, **settings})
    return factory(checked)().load_classes(DataFolder(folder))


def test_classes_keep_their_spelling_and_reach_every_split(tmp_path):
    tiers = NODES["tier"].mask(NODES.index < 20, NODES["tier"].str.upper() + " ")
    dataset = load(
        tmp_path, NODES.assign(tier=tiers.mask(NODES.index == 30, "later")), unlabelled="later"
    )
    assert dataset.class_names == TIERS
    assert (
        dataset.labels.tolist()
        == NODES["tier"].map(TIERS.index).mask(NODES.index == 30, -1).tolist()
    )
    shares = pd.crosstab(dataset.labels, dataset.split, normalize="index").loc[[0, 1, 2], [0, 1, 2]]
    np.testing.assert_allclose(shares, [[0.5, 0.25, 0.25]] * 3, atol=0.03)


def test_numbers_are_in_their_order_and_a_positive_class_comes_second(tmp_path):
    numbers = NODES.assign(tier=np.resize([10.0, 9.0, -1.0], 300))
    assert load(tmp_path, numbers).class_names == ["-1", "9", "10"]
    two = NODES[NODES["tier"] != "Silver"]
    assert load(tmp_path, two, positive="bronze").class_names == ["Gold", "Bronze"]


@pytest.mark.parametrize(
    ("tier", "settings", "message"),
    [
        (NODES["spend"], {}, "300 different values, like an amount or an id"),
        (NODES["spend"].round(1).clip(-2, 2), {}, "different values, like an amount or an id"),
        (
            NODES["tier"].mask(NODES.index < 2, "Glod"),
            {},
            r"too small.*glod \(2 rows.*unlabelled=\[glod\]",
        ),
        ("Gold", {}, "needs two classes or more"),
        (NODES["tier"], {"positive": "Gold"}, "Leave it out to predict every class"),
        (NODES["tier"], {"negative": "Gold"}, "dataset.negative has no effect"),
    ],
)
def test_a_label_that_gives_no_classes_is_refused(tier, settings, message, tmp_path):
    with pytest.raises(UserError, match=message):
        load(tmp_path, NODES.assign(tier=tier), **settings)


def test_a_class_that_a_split_lacks_is_named(tmp_path):
    part = np.where(NODES["tier"] == "Gold", "train", np.resize(["train", "val", "test"], 300))
    with pytest.raises(UserError, match="the val nodes must include every class, and none is Gold"):
        require_usable(load(tmp_path, NODES.assign(part=part), split_column="part"))


@pytest.mark.parametrize("tier", [NODES["tier"], NODES["tier"].map(TIERS.index)])
def test_several_values_under_yes_or_no_are_offered_both_readings(tier, tmp_path):
    with pytest.raises(UserError, match=r"dataset.positive.*dataset.negative.*task=classes"):
        people.load(tmp_path, NODES.assign(tier=tier), **ROLES)


def test_the_audit_shows_each_class_and_finds_a_copy_of_them_all(tmp_path):
    nodes = customers(900)
    dataset = load(tmp_path, nodes.assign(code=nodes["tier"].map(TIERS.index)))
    found, seen = audit(dataset, 0.1), nodes[dataset.split < 2]
    (table,) = (each for each in found["sections"] if each["title"] == "Classes")
    assert table["columns"] == ["Group", *TIERS]
    shares = pd.crosstab(seen["sex"], seen["tier"], normalize="index")
    np.testing.assert_allclose([row[1:] for row in table["rows"]], 100 * shares, atol=0.051)
    assert found["copies"] == {"code": 100}


def test_the_audits_smallest_cell_is_one_that_joins_a_gap(tmp_path):
    nodes = customers(900)
    nodes.loc[:11, "tier"] = "Rare"
    sections = audit(load(tmp_path, nodes), 0.1)["sections"]
    (table,) = (each for each in sections if each["columns"][0] == "Gap")
    assert 20 <= table["rows"][1][1] < table["rows"][0][1]


def test_edges_are_not_invented_where_they_add_nothing(tmp_path):
    dataset = load(tmp_path, customers(900))
    rule = Similarity(**dataset.encoding["similarity"] | {"neighbours": 10})
    gain, error = gain_from_edges(dataset, np.arange(900), dataset.x, rule)
    assert abs(gain) < 0.01
    assert 0 < error < 0.01


def test_structural_features_know_nothing_of_test_people(tmp_path):
    nodes, links = communities()
    nodes["part"] = np.resize(["train", "train", "val", "test"], len(nodes))
    tested = nodes.loc[nodes["part"] == "test", "person"]
    other = links.mask(links.isin(set(tested)), tested.iloc[0])
    first, second = (load(tmp_path, nodes, each, split_column="part") for each in (links, other))
    assert not np.array_equal(first.x, second.x)
    np.testing.assert_array_equal(first.for_fitting().x, second.for_fitting().x)
    relabelled = nodes.assign(tier=np.roll(nodes["tier"], 1), sex=np.roll(nodes["sex"], 1))
    np.testing.assert_array_equal(load(tmp_path, relabelled, links, split_column="part").x, first.x)


def test_positions_are_the_leading_eigenvectors(tmp_path):
    dataset = load(tmp_path, *communities(), protocol="transductive")
    links = dataset.adjacency.matrix.toarray() - np.eye(600)
    scale = (links.sum(1) + links.sum(1)[links.any(1)].mean()) ** -0.5
    leading = np.linalg.eigh(scale[:, None] * links * scale).eigenvectors[:, :-4:-1]
    ours = dataset.x[:, 1:4]
    np.testing.assert_allclose(dataset.x[:, 0], np.log1p(links.sum(1)), rtol=1e-6)
    assert (np.abs(np.sign(ours * leading).mean(0)) > 0.98).all()


def test_aminer_brings_its_task_and_has_the_published_counts(shared_data, tmp_path):
    config = plan(["dataset=aminer_s"])[0].config
    assert config["task"]["name"] == "classes"
    recipe = check("dataset", config["dataset"])
    dataset = read_dataset(prepare(recipe, DataFolder(shared_data), tmp_path, classes=True))
    assert (dataset.adjacency.nodes, dataset.adjacency.edges) == (39_424, 52_460)
    assert np.bincount(dataset.groups).tolist() == [15_893, 13_617, 7_499, 809, 844, 245, 517]
    shares = pd.crosstab(dataset.groups, dataset.labels, normalize="index").to_numpy()
    assert 100 * np.ptp(shares, axis=0).max() == pytest.approx(21.2, abs=0.05)
