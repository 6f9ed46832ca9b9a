"""Input that could be taken for something else is read rightly, or stops with its cause."""

import re
import shlex
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.config.arguments import parse
from fairsweep.data.account import account
from fairsweep.data.dataset import UNKNOWN
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.reading import read_table
from fairsweep.data.own.table import Dialect
from fairsweep.errors import UserError
from tests.people import edge_set, links, load, people

NODES = people().assign(person=range(80))
EDGES = links(NODES)
PAIRS = {frozenset(pair) for pair in EDGES.to_numpy().tolist() if pair[0] != pair[1]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("misreadings")


def advised(error, setting):
    """The value of the last such setting in a message, as the shell and Hydra would read it."""
    *_, word = re.findall(rf"'?dataset\.{setting}=\[.*?\]'?", str(error.value))
    return {setting: parse(shlex.split(word))[f"dataset.{setting}"].value()}


@pytest.mark.parametrize("word", ["NA", "n/a", "Null", "?", "-"])
def test_a_word_among_groups_is_a_group_or_missing_as_the_user_says(folder, word):
    nodes = NODES.assign(sex=np.resize([word, "Europe", "Asia Pacific", "Europe"], 80))
    nodes["debt"] = nodes["debt"].astype(object).fillna(word)
    with pytest.raises(UserError, match="could be a group or a missing value") as error:
        load(folder, nodes, EDGES)
    grouped = load(folder, nodes, EDGES, ungrouped=[])
    assert sorted(np.bincount(grouped.groups)) == [20, 20, 40]
    assert "debt is empty" in grouped.feature_names
    [saved] = Encoding.model_validate(grouped.encoding).sensitive
    assert saved.read(read_table(nodes, Dialect())).codes.tolist() == grouped.groups.tolist()
    ungrouped = load(folder, nodes, EDGES, **advised(error, "ungrouped"))
    assert (ungrouped.groups == UNKNOWN).tolist() == (nodes["sex"] == word).tolist()


def test_a_missing_list_for_the_features_does_not_take_a_group(folder):
    nodes = NODES.assign(sex=np.resize(["NA", "Europe", "Asia", "unknown"], 80))
    with pytest.raises(UserError, match="NA, unknown could be a group"):
        load(folder, nodes, EDGES, missing=["NA", "unknown"])
    for settings in ({"missing": ["unknown"]}, {"missing": ["NA"], "ungrouped": ["unknown"]}):
        names = load(folder, nodes, EDGES, **settings).group_names
        assert names == ["sex=asia", "sex=europe", "sex=na"]


def test_a_word_among_sensitive_numbers_is_missing(folder):
    nodes = NODES.assign(sex=np.resize(["NA", 0, 1, 1], 80))
    assert (load(folder, nodes, EDGES).groups == UNKNOWN).sum() == 20
    nodes = NODES.assign(age=np.resize(["NA", 0, 30, 50], 80))
    dataset = load(folder, nodes, EDGES, sensitive="age", cuts=40, ungrouped=0)
    assert dataset.groups[:4].tolist() == [UNKNOWN, UNKNOWN, 0, 1]


@pytest.mark.parametrize("labels", [[-1, 0, 1, 1], [-1, -1, 0, 1], [-1.0, 0.0, 1.0, 0.0]])
def test_unlabelled_concerns_the_label_alone(folder, labels):
    nodes = NODES.assign(repaid=np.resize(labels, 80), debt=np.resize([-1, 0, 1], 80))
    with pytest.raises(UserError, match=r"row 2 \('-1.*dataset.unlabelled"):
        load(folder, nodes, EDGES)
    dataset = load(folder, nodes, EDGES, unlabelled=[-1], scale=False)
    assert dataset.labels.tolist() == nodes["repaid"].tolist()
    assert dataset.x[:, dataset.feature_names.index("debt")].tolist() == nodes["debt"].tolist()


def test_a_class_may_be_spelt_like_a_missing_value(folder):
    nodes = NODES.assign(repaid=NODES["repaid"].map({"yes": "+", "no": "-"}))
    dataset = load(folder, nodes, EDGES, positive="+", negative="-")
    assert dataset.labels.tolist() == (NODES["repaid"] == "yes").tolist()
    assert dataset.encoding["outcomes"] == ["repaid=-", "repaid=+"]


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("ends", [None, ["1", "2"]])
def test_an_adjacency_matrix_is_named(folder, index, header, ends):
    matrix = np.zeros((80, 80), dtype=int)
    matrix[EDGES["lender"], EDGES["borrower"]] = 1
    text = pd.DataFrame(matrix).to_csv(index=index, header=header)
    with pytest.raises(UserError, match="is an adjacency matrix"):
        load(folder, NODES, text, edge_columns=ends)


@pytest.mark.parametrize("ends", [None, ["1", "2"]])
def test_other_wide_layouts_give_no_graph(folder, ends):
    with pytest.raises(UserError, match="has a column for each edge"):
        load(folder, NODES, EDGES.T.to_csv(index=False, header=False), edge_columns=ends)
    with pytest.raises(UserError, match="is an adjacency matrix"):  # of some of the nodes
        load(folder, NODES, pd.DataFrame(np.eye(35, dtype=int)).to_csv(), edge_columns=ends)


def test_a_few_edges_with_many_columns_are_no_matrix(folder):
    edges = EDGES[:44].set_axis(["from", "to"], axis=1).assign(**{f"w{n}": 1 for n in range(42)})
    assert edge_set(load(folder, NODES, edges)) == edge_set(load(folder, NODES, EDGES[:44]))


@pytest.mark.parametrize(("nodes", "edges"), [(NODES, EDGES + 1), (NODES[1:], EDGES)])
def test_edges_that_count_from_another_start_are_to_be_renumbered(folder, nodes, edges):
    with pytest.raises(UserError, match="counts from 0 and the other from 1"):
        load(folder, nodes, edges)


@pytest.mark.parametrize("ends", [["lender", "lender"], ["calls", "kind"]])
def test_ends_that_give_hardly_an_edge_are_refused(folder, ends):
    edges = EDGES.assign(calls=np.resize([1, 2, 3], 240), kind=np.resize([4, 5], 240))
    with pytest.raises(UserError, match=r"240 rows give only \d edges"):
        load(folder, NODES, edges, edge_columns=ends)


def test_most_rows_are_not_passed_over_as_titles(folder):
    nodes = NODES.assign(person=[chr(945 + n // 9) + chr(97 + n % 9) for n in range(80)])
    strangers = "ann,bob\n" * 30 + links(nodes)[:20].to_csv(index=False, header=False)
    with pytest.raises(UserError, match=r"links\.csv would be read from row 30 on"):
        load(folder, nodes, strangers)
    stacked = NODES[:60].rename(columns={"sex": "gender"}).to_csv() + NODES[60:].to_csv()
    with pytest.raises(UserError, match=r"people\.csv would be read from row 62 on"):
        load(folder, stacked)


@pytest.mark.parametrize("note", ["Loans", "sep=,", "Rows,80\nBy,Ann", "-,-,-,-,-,-,-,-"])
def test_a_title_or_a_row_of_units_is_no_person(folder, note):
    rows = f"{note}\n{NODES.to_csv(index=False, header=False)}"
    with pytest.raises(UserError, match="starts with a note, not a node: row 1 "):
        load(folder, rows, EDGES, header=False, id=1, sensitive=7, label=8)
    with pytest.raises(UserError, match="starts with a note, not a node: row 2 "):
        load(folder, NODES[:0].to_csv(index=False) + rows, EDGES)


def test_a_log_that_repeats_each_pair_is_a_graph(folder):
    assert edge_set(load(folder, NODES, pd.concat([EDGES] * 20))) == PAIRS


def test_lists_of_neighbours_do_not_lose_all_but_one(folder):
    friends = pd.DataFrame(np.random.default_rng(0).integers(80, size=(80, 3)), columns=[*"abc"])
    edges, ends = friends.assign(who=range(80)), {"edge_columns": ["who", "a"]}
    with pytest.raises(UserError, match="ids in b, c too") as error:
        load(folder, NODES, edges, **ends)
    dataset = load(folder, NODES, edges, **ends, **advised(error, "edge_unused"))
    assert edge_set(dataset) == {frozenset(p) for p in enumerate(friends["a"]) if p[0] != p[1]}


def test_a_second_friend_is_not_lost(folder):
    edges = pd.DataFrame({"who": range(80), "friend1": EDGES["lender"][:80]})
    edges["friend2"] = EDGES["borrower"][:80].clip(1)
    with pytest.raises(UserError, match="ids in friend2 too"):
        load(folder, NODES, edges, edge_columns=["who", "friend1"])


@pytest.mark.parametrize(
    "names",
    ["user_id game_id", "userId movieId", "user item", "PatientID ClinicID", "from_id book"],
)
def test_names_of_two_kinds_stop_however_the_ends_are_numbered(folder, names):
    edges = EDGES.set_axis(names.split(), axis=1)
    with pytest.raises(UserError, match="may number different things") as error:
        load(folder, NODES, edges)
    assert edge_set(load(folder, NODES, edges, **advised(error, "edge_columns"))) == PAIRS


@pytest.mark.parametrize(
    "names",
    [
        "user_id friend_id",
        "employee manager",
        "FromNodeId ToNodeId",
        "id_1 id_2",
        "person_a person_b",
        "paper1 paper2",
    ],
)
def test_names_of_one_kind_pass_however_the_ends_are_numbered(folder, names):
    edges = pd.DataFrame(EDGES.to_numpy() % [80, 20], columns=names.split())
    assert edge_set(load(folder, NODES, edges)) == {
        frozenset(pair) for pair in edges.to_numpy().tolist() if pair[0] != pair[1]
    }


def test_ids_that_lie_far_apart_and_are_all_known_are_people(folder):
    edges = EDGES % [20, 80] * 97
    dataset = load(
        folder, NODES.assign(person=NODES["person"] * 97), edges.to_csv(index=False, header=False)
    )
    assert edge_set(dataset) == {frozenset(p) for p in edges.to_numpy().tolist() if p[0] != p[1]}


@pytest.mark.parametrize("games", [20, 60, 200])
@pytest.mark.parametrize("header", [True, False])
def test_games_do_not_become_people(folder, games, header):
    played = EDGES.assign(borrower=np.random.default_rng(1).integers(games, size=240))
    text = played.to_csv(index=False, header=header and ["user_id", "game_id"])
    with pytest.raises(UserError, match="may number different things") as error:
        load(folder, NODES, text)
    named = load(folder, NODES, text, edge_only_nodes=True, **advised(error, "edge_columns"))
    assert edge_set(named) == {frozenset(p) for p in played.to_numpy().tolist() if p[0] != p[1]}


@given(st.integers(0, 1000), st.integers(20, 240), st.booleans())
def test_links_between_people_are_not_questioned(folder, seed, rows, ordered):
    pairs = links(NODES, seed)[:rows].to_numpy()
    edges = pd.DataFrame(np.sort(pairs) if ordered else pairs, columns=["a", "b"])
    assert edge_set(load(folder, NODES, edges)) == {
        frozenset(pair) for pair in pairs.tolist() if pair[0] != pair[1]
    }


@pytest.mark.parametrize(
    "values",
    [[1, -1], [1, 0], [0.5, 0.0], [3.5, -2e-7], [True, False], "+-", "YN", [1, None], ["5%", "0%"]],
)
@pytest.mark.parametrize("ends", [None, ["source", "target"]])
def test_a_row_that_may_be_no_link_is_refused(folder, values, ends):
    edges = EDGES.set_axis(["source", "target"], axis=1).assign(trust=np.resize([*values], 240))
    with pytest.raises(UserError, match=r"column trust is zero, negative or no .* row 3 ") as error:
        load(folder, NODES, edges, edge_columns=ends)
    assert edge_set(load(folder, NODES, edges, **advised(error, "edge_unused"))) == PAIRS


def test_a_weight_as_networkx_writes_it_is_read(folder):
    rows = (f"{a} {b} {{'weight': {(-1) ** n}}}" for n, a, b in EDGES.itertuples())
    with pytest.raises(UserError, match=r"zero, negative or no .* row 2 "):
        load(folder, NODES, "\n".join(rows))


@pytest.mark.parametrize(
    ("column", "values"),
    [("day", [0, 1, 2]), ("edge_type", [0, 1]), ("country", ["NO", "SE"]), ("directed", [False])],
)
def test_what_is_no_weight_may_be_zero_or_no(folder, column, values):
    edges = EDGES.set_axis(["from", "to"], axis=1).assign(**{column: np.resize(values, 240)})
    assert edge_set(load(folder, NODES, edges)) == PAIRS


def test_row_numbers_and_positive_weights_are_only_unused(folder):
    edges = EDGES.set_axis(["from", "to"], axis=1).assign(row=range(240), w=np.resize([1, 9], 240))
    assert account(load(folder, NODES, edges))["Edges"].endswith("unused: row, w")


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("part", ["Train", "val", "test"]),
        ("fold", ["train", "test", "holdout"]),
        ("train_mask", [1, 0]),
        ("is_test", [True, False]),
    ],
)
def test_a_split_is_no_feature(folder, column, values):
    nodes = NODES.assign(**{column: np.resize(values, 80)})
    with pytest.raises(UserError, match=f"column {column} says who is in which split") as error:
        load(folder, nodes, EDGES)
    without = load(folder, nodes, EDGES, **advised(error, "unused"))
    assert without.fingerprint == load(folder, NODES, EDGES).fingerprint
    assert load(folder, nodes, EDGES, legitimate=column).x.shape[1] > without.x.shape[1]


def test_a_word_that_is_called_train_is_a_feature(folder):
    nodes = NODES.assign(train=np.resize([0, 1], 80), travel=np.resize(["train", "bus"], 80))
    assert {"train", "travel=train"} <= set(load(folder, nodes, EDGES).feature_names)


def with_formulas(path, stored, sheet="People"):
    """`stored` is what the file holds as each formula's value."""
    with pd.ExcelWriter(path) as book:
        NODES.assign(twice=1).to_excel(book, sheet_name="People", index=False)
        book.book.create_sheet("Notes")
    book = openpyxl.load_workbook(path)
    for row in range(2, 82):
        book[sheet][f"I{row}"] = f"=2*People!C{row}"
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>%b</v>" % stored, content))
    return path


@pytest.mark.parametrize("stored", [b"", b"0"])
def test_formulas_without_values_are_named(folder, stored):
    with pytest.raises(UserError, match=r"sheet People has 80 formulas .* cell I2"):
        load(folder, with_formulas(folder / "book.xlsx", stored), EDGES)


@pytest.mark.parametrize(("stored", "sheet"), [(b"7", "People"), (b"", "Notes")])
def test_computed_formulas_and_those_of_other_sheets_are_fine(folder, stored, sheet):
    dataset = load(folder, with_formulas(folder / "book.xlsx", stored, sheet), EDGES)
    assert dataset.encoding["constant"] == ["twice"]


@pytest.mark.parametrize("cell", ["{}, {}, 1", "[{} {}]", "({}; {})"])
def test_a_column_of_vectors_is_not_to_be_dropped(folder, cell):
    vectors = [cell.format(*row) for row in NODES[["income", "age"]].to_numpy()]
    with pytest.raises(UserError, match="several numbers in each cell") as error:
        load(folder, NODES[["person", "sex", "repaid"]].assign(feat=vectors), EDGES)
    assert "unused" not in str(error.value)


@pytest.mark.parametrize("positive", [None, 1])
def test_a_continuous_label_is_called_so(folder, positive):
    with pytest.raises(UserError, match="80 different values, like an amount") as error:
        load(folder, NODES, EDGES, label="income", positive=positive)
    assert "dataset.positive" not in str(error.value)


def test_the_account_counts_what_the_files_hold(folder):
    nodes = NODES.assign(name="x", year=2024)
    nodes.loc[:2, "sex"], nodes.loc[3:6, "repaid"] = "", ""
    lines = account(load(folder, nodes, EDGES, unused="name", positive="no"))
    labels, groups = nodes["repaid"].value_counts(), nodes["sex"].value_counts()
    assert {topic: line.replace(f"{folder}/", "") for topic, line in lines.items()} == {
        "People": "80, rows 2 to 81 of people.csv",
        "Labels": f"positive means repaid=no ({labels['no']}), negative repaid=yes "
        f"({labels['yes']}); 4 have none",
        "Groups": f"sex=f ({groups['f']}), sex=m ({groups['m']}); 3 have none",
        "Edges": f"{len(PAIRS)}, from 240 rows ({240 - len(PAIRS)} repeat a pair or link a node to "
        "itself); the ends are the columns lender and borrower of links.csv",
        "Columns": "8 features; unused: name; left out as constant in training: year",
    }
