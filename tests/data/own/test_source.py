"""From a table's columns to features, labels, groups and splits."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairsweep.config.arguments import parse
from fairsweep.data.dataset import SPLITS, UNKNOWN
from fairsweep.errors import UserError
from tests.people import edge_set, links, load, people

NODES = people()
EDGES = links(NODES)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("source")


def features(dataset):
    return pd.DataFrame(dataset.x, columns=dataset.feature_names)


def changed(column, row, value):
    nodes = NODES.astype({column: object})
    nodes.loc[row, column] = value
    return nodes


@given(st.integers(0, 1000))
def test_features_equal_a_scikit_learn_pipeline_fitted_on_training_rows(folder, seed):
    nodes = people(seed=seed)
    dataset = load(folder, nodes, EDGES, split_seed=seed, unused="owner")
    pipeline = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            ["income", "age", "debt"],
        ),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["job"]),
    ).fit(nodes.iloc[dataset.rows("train")])
    found = features(dataset)
    assert found.pop("debt is empty").tolist() == nodes["debt"].isna().tolist()
    np.testing.assert_allclose(found, pipeline.transform(nodes), atol=1e-5)


def test_test_rows_do_not_shape_the_encoding_and_their_labels_shape_nothing(folder):
    nodes = NODES.assign(part=np.resize(["Train", "train", "validation", "test"], len(NODES)))
    test = nodes["part"] == "test"
    before = load(folder, nodes, split_column="part")
    assert [SPLITS[part] for part in before.split[:4]] == ["train", "train", "val", "test"]
    flipped = nodes["repaid"].mask(test, nodes["repaid"].map({"yes": "no", "no": "yes"}))
    after = load(folder, nodes.assign(repaid=flipped), split_column="part")
    assert (after.x == before.x).all()
    assert edge_set(after) == edge_set(before)
    nodes.loc[test, ["income", "job"]] = [np.nan, "pilot"]
    assert load(folder, nodes, split_column="part").encoding == before.encoding


def test_kinds_of_column(folder):
    nodes = NODES.assign(
        since=pd.date_range("1970-01-01", periods=80), zip=np.resize(["01", "02"], 80), same=7
    )
    dataset = load(folder, nodes, EDGES, scale=False, categorical="zip")
    found = features(dataset)
    assert found["since"].tolist() == list(range(80))
    assert found["owner"].tolist() == (NODES["owner"] == "yes").tolist()
    assert found["zip=02"].tolist() == [0, 1] * 40
    assert dataset.encoding["constant"] == ["same"]
    assert not [name for name in found if name.startswith(("sex", "repaid", "person"))]


def test_only_frequent_categories_get_a_column(folder):
    nodes = people(3000).assign(town=[f"t{row % 700}" if row % 3 else "big" for row in range(3000)])
    names = load(folder, nodes, neighbours=0).feature_names
    assert sum(name.startswith("town") for name in names) == 100
    assert "town=big" in names


def test_groups_are_cut_and_crossed_and_unknowns_stay(folder):
    nodes = changed("sex", 0, "").assign(repaid=NODES["repaid"].mask(NODES.index == 1))
    nodes.loc[2:3, ["sex", "age"]] = [["f", 40], ["f", 41]]
    settings = {"sensitive": ["sex", "AGE"], "cuts": {"age": 40}, "use_sensitive": True}
    dataset = load(folder, nodes, EDGES, **settings)
    assert dataset.group_names == [f"sex={s} & age{a}" for s in "fm" for a in ("<=40", ">40")]
    expected = 2 * (nodes["sex"] == "m") + (nodes["age"] > 40)
    assert dataset.groups.tolist() == [UNKNOWN, *expected[1:]]
    indicators = dataset.x[:, dataset.sensitive_columns]
    assert (indicators == (dataset.groups[:, None] == [1, 2, 3])).all()
    assert "age" not in dataset.feature_names
    assert (dataset.labels[1], SPLITS[dataset.split[1]]) == (UNKNOWN, "none")
    assert SPLITS[dataset.split[0]] != "none"


@pytest.mark.parametrize(
    ("yes", "no", "settings"),
    [
        ("TRUE", "FALSE", {"positive": "yes"}),
        ("Yes", "No", {"positive": True}),
        ("1.0", "0", {"positive": 1}),
        ("0", "1", {"positive": False}),
        ("Y", "N", {}),
        (">50K.", "<=50K", {"positive": ">50K"}),
        ("2", "1", {"positive": [2]}),
    ],
)
def test_the_positive_value_as_users_type_it(folder, yes, no, settings):
    nodes = NODES.assign(repaid=NODES["repaid"].map({"yes": yes, "no": no}))
    labels = load(folder, nodes, EDGES, **settings).labels
    assert labels.tolist() == (NODES["repaid"] == "yes").tolist()


def test_three_label_values_can_be_assigned(folder):
    dataset = load(folder, changed("repaid", 0, "late"), positive="yes", negative=["no", "late"])
    assert dataset.labels[0] == 0


def test_column_names_that_parse_as_numbers(folder):
    nodes = NODES.rename(columns={"repaid": "2024", "sex": "1"})
    assert load(folder, nodes, EDGES, label=2024, sensitive=[1]).group_names == ["1=f", "1=m"]


def test_similarity_ignores_units_row_order_and_the_sensitive_column(folder):
    nodes = NODES.assign(part=np.resize(["train", "val", "test"], len(NODES)))
    edges = edge_set(load(folder, nodes, split_column="part", neighbours=10))
    other = nodes.assign(income=nodes["income"] * 100, sex=nodes["sex"].to_numpy()[::-1])[::-1]
    settings = {"split_column": "part", "neighbours": 10, "scale": False, "use_sensitive": True}
    assert edge_set(load(folder, other, **settings)) == edges
    assert edge_set(load(folder, nodes, **settings, link_by_sensitive=True)) != edges


@given(
    st.integers(0, 79), st.sampled_from(["income", "age", "debt"]), st.text("abcxyz", min_size=1)
)
def test_one_stray_word_never_makes_a_category(folder, row, column, word):
    message = f"people.csv, column {column} holds numbers, except in: row {row + 2} ('{word}')"
    with pytest.raises(UserError, match=re.escape(message)):
        load(folder, changed(column, row, word), EDGES)


def with_last_row(first_cell):
    return NODES.to_csv(index=False) + first_cell


REFUSALS = [
    (changed("person", 5, "001"), {}, r"person repeats .* row 3 \('001'\), row 7 .*Keep one"),
    (changed("person", 5, ""), {}, r"person lacks an id: row 7"),
    (NODES.assign(person=2.0**60 + 1024 * NODES.index), {}, "lost digits"),
    (NODES[1:], {}, r"links.csv, column lender has ids that .*people.csv lacks: row \d+ \('000'\)"),
    (with_last_row("Total,99"), {}, "row of totals: row 82"),
    (with_last_row("Source: the bank"), {}, "a note, not a node: row 82"),
    (NODES.assign(repaid="yes"), {}, r"column repaid holds yes \(80 rows\). A label needs two"),
    (changed("repaid", 3, "late"), {}, r"more than two classes .* row 5 \('late'\)"),
    (NODES, {"positive": "paid"}, "but dataset.positive is paid"),
    (NODES, {"label": "job"}, "Say which value is the positive one"),
    (NODES, {"label": "repayed"}, "no column repayed, which dataset.label needs.*job, owner"),
    (NODES, {"unused": ["name"]}, "no column name, which dataset.unused"),
    (NODES, {"sensitive": "repaid"}, "dataset.label and dataset.sensitive both name repaid"),
    (NODES.assign(sex="f"), {}, "column sex holds only f"),
    (changed("sex", 3, "x"), {}, r"group sex=x, with no labelled node in the val split: row 5"),
    (NODES, {"sensitive": "age", "cuts": [10, 40]}, "no row in the group age<=10"),
    (NODES, {"sensitive": "age"}, "different numbers. Cut it"),
    (NODES, {"cuts": {"age": 25}}, "dataset.cuts must name sensitive columns"),
    (NODES.assign(sex=np.resize(["EU", "AS", "NA"], 80)), {}, "NA could be a group"),
    (changed("income", 0, "inf"), {}, r"except in: row 2 \('inf'\)"),
    (changed("income", 0, "1e300"), {}, "numbers beyond"),
    (
        NODES.assign(name="Ann " + NODES["person"]),
        {},
        r"(?s)different texts.*dataset.unused=\[name\]",
    ),
    (NODES.assign(day="01/02/2024"), {}, "Write them as 2024-01-31"),
    (NODES.assign(part="later"), {"split_column": "part"}, "should hold train, val or test"),
    (NODES[["person", "sex", "repaid"]].assign(year=2020), {}, "no feature column"),
    (NODES, {"features": ["age", "repaid"]}, "dataset.label and dataset.features both"),
    (NODES, {"features": ["age", "sex"]}, "use_sensitive=true"),
    (NODES, {"train_share": 0.8}, "no node for testing"),
    (NODES, {"neighbours": 5}, "cannot be combined with dataset.edges"),
]


@pytest.mark.parametrize(("nodes", "settings", "message"), REFUSALS, ids=[r[2] for r in REFUSALS])
def test_refusals(folder, nodes, settings, message):
    with pytest.raises(UserError, match=message):
        load(folder, nodes, EDGES, **settings)


def test_one_message_names_every_unreadable_column_and_its_remedy_works(folder):
    nodes = NODES.assign(**{"Name (full)": "Ann " + NODES["person"], "day": "1.2.2024"})
    with pytest.raises(UserError) as caught:
        load(folder, nodes, EDGES, unused="job")
    [word] = shlex.split(re.search("columns out: (.*)", str(caught.value))[1])
    unused = parse([word])["dataset.unused"].value()
    assert unused == ["job", "Name (full)", "day"]
    kept = ["income", "age", "debt", "owner"]
    without, only = load(folder, nodes, unused=unused), load(folder, nodes, features=kept)
    assert without.fingerprint == only.fingerprint


def test_a_node_known_by_its_id_alone(folder):
    dataset = load(folder, with_last_row("080"), EDGES)
    assert (dataset.ids[-1], dataset.labels[-1], dataset.groups[-1]) == ("080", UNKNOWN, UNKNOWN)


def test_one_unknown_id_does_not_make_weights_an_end_of_the_edges(folder):
    nodes = NODES.assign(person=range(1, 81))
    calls = links(nodes).assign(calls=np.arange(len(EDGES)) % 5 + 1)
    calls.loc[7, "borrower"] = 999
    with pytest.raises(UserError, match="Name the two"):
        load(folder, nodes, calls)


def test_a_repeated_header_does_not_drop_the_edges_above_it(folder):
    parts = [part.to_csv(index=False, header=["from", "to"]) for part in (EDGES[:9], EDGES[9:])]
    with pytest.raises(UserError, match="row 11"):
        load(folder, NODES, "".join(parts))


@pytest.mark.parametrize("second", [11, 40])
def test_stray_quotes_do_not_swallow_rows(folder, second):
    nodes = NODES.assign(job="clerk", owner=["a", "b"] * 40)
    nodes.loc[[10, second], "owner"] = "QUOTEa"
    with pytest.raises(UserError, match="row 12: a cell opens a quote"):
        load(folder, nodes.to_csv(index=False).replace("QUOTE", '"'))


def test_a_cell_may_hold_several_lines(folder):
    nodes = NODES.assign(address="1 High Street, Flat 2\nLeeds, LS1\nUK")
    assert len(load(folder, nodes).ids) == len(NODES)


def test_a_region_called_na_is_not_taken_for_unknown(folder):
    nodes = NODES.assign(sex=["NA", "EMEA", "APAC", "NA"] * 20)
    with pytest.raises(UserError, match="NA could be a group"):
        load(folder, nodes)
    assert len(load(folder, nodes, missing=[]).group_names) == 3


def test_a_split_column_leaves_no_use_for_shares(folder):
    with pytest.raises(UserError, match="train_share"):
        load(folder, NODES, split_column="part", train_share=0.7)


def test_an_empty_row_does_not_renumber_the_nodes_after_it(folder):
    lines = NODES.drop(columns="person").to_csv(index=False).splitlines()
    lines[5] = "," * 6
    with pytest.raises(UserError, match="row 6 is empty"):
        load(folder, "\n".join(lines), id=None)


def test_a_constant_column_gives_an_empty_row_no_attributes(folder):
    nodes = NODES.astype(object)
    nodes.loc[::4, ["income", "age", "debt", "job", "owner"]] = None
    np.testing.assert_array_equal(load(folder, nodes.assign(year=2024)).x, load(folder, nodes).x)


def test_a_rare_crossed_group_gets_no_advice_to_ungroup_a_whole_sex(tmp_path):
    nodes = people().assign(age=[70, *np.resize([20, 40], 79)])
    with pytest.raises(UserError, match="no labelled node") as refusal:
        load(tmp_path, nodes, sensitive=["sex", "age"], cuts={"age": [60]})
    assert "ungrouped" not in str(refusal.value)
