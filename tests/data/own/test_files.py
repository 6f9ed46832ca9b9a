"""A file as people save it gives the dataset that a clean one gives, or names the cause."""

import csv
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.data.own import reading
from fairsweep.data.own.numbers import numbers
from fairsweep.data.own.table import Dialect
from fairsweep.errors import UserError
from tests.people import edge_set, links, load, people, save

NODES = people()
EDGES = links(NODES)
PAIRS = {frozenset(pair) for pair in EDGES.to_numpy() if pair[0] != pair[1]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="module")
def clean(folder):
    return load(folder, NODES, EDGES)


@st.composite
def as_people_save(draw, frame, header=True):
    delimiter = draw(st.sampled_from(",;\t|"))
    recase = draw(st.sampled_from([str, str.upper, str.title]))
    pad = draw(st.sampled_from(["{}", " {} ", "{}\u00a0"])).format
    frame = frame.map(lambda cell: pad(cell) if isinstance(cell, str) else cell)
    for column in {"job", "owner", "sex", "repaid"} & set(frame):
        frame.loc[::2, column] = frame[column].map(recase)
    lines = frame.to_csv(
        index=False,
        header=header,
        sep=delimiter,
        decimal=draw(st.sampled_from(".,")),
        na_rep=draw(st.sampled_from(["", "NA", "n/a", "?"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).splitlines()
    lines = [line + delimiter for line in lines] if draw(st.booleans()) else lines
    for empty in draw(st.lists(st.sampled_from(["", "  ", delimiter]), max_size=3)):
        lines.insert(draw(st.integers(0, len(lines))), empty)
    title = draw(st.sampled_from([[], ["Loans of 2024"], [f"sep={delimiter}"], ["Export", ""]]))
    footnote = draw(st.sampled_from([[], ["", "Source: the bank"]]))
    text = draw(st.sampled_from(["\n", "\r\n", "\r"])).join([*title, *lines, *footnote])
    return draw(st.sampled_from(["", "\ufeff"])) + text


@given(as_people_save(NODES), as_people_save(EDGES) | as_people_save(EDGES, header=False))
def test_any_spelling_gives_the_same_dataset(folder, clean, nodes, edges):
    assert load(folder, nodes, edges).fingerprint == clean.fingerprint


def test_the_clean_dataset_is_the_table(clean):
    assert clean.ids.tolist() == NODES["person"].tolist()
    assert clean.labels.tolist() == (NODES["repaid"] == "yes").tolist()
    assert [clean.group_names[g] for g in clean.groups] == ("sex=" + NODES["sex"]).tolist()
    assert edge_set(clean) == PAIRS


def test_parquet_with_types_and_an_index(folder, clean):
    typed = NODES.assign(owner=NODES["owner"] == "yes", repaid=NODES["repaid"] == "yes")
    typed.astype({"job": "category"}).set_index("person").to_parquet(folder / "n.parquet")
    EDGES.to_parquet(folder / "e.parquet")
    assert load(folder, folder / "n.parquet", folder / "e.parquet").fingerprint == clean.fingerprint


def test_a_workbook_with_several_sheets(folder, clean):
    path = folder / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Made up"]}).to_excel(book, sheet_name="Notes", index=False)
        NODES.to_excel(book, sheet_name="People", index=False, startrow=2, startcol=1)
        EDGES.to_excel(book, sheet_name="Links", index=False)
    assert load(folder, path, folder / "book.xlsx:Links").fingerprint == clean.fingerprint
    with pytest.raises(UserError, match="has the sheets Notes, People, Links"):
        load(folder, path, path)


def test_row_numbers_that_pandas_adds_are_no_feature(folder, clean):
    assert load(folder, NODES.to_csv(), EDGES.to_csv()).fingerprint == clean.fingerprint


def test_a_column_that_a_join_repeated(folder, clean):
    repeated = pd.concat([NODES, NODES["age"]], axis=1)
    assert load(folder, repeated, EDGES).fingerprint == clean.fingerprint


def test_other_text_encodings_are_named_not_guessed(folder, clean):
    windows = NODES.to_csv(index=False).encode("cp1252")
    with pytest.raises(UserError, match=r"not utf-8 text.*dataset.text_encoding=cp1252"):
        load(folder, windows, EDGES)
    assert load(folder, windows, EDGES, text_encoding="cp1252").fingerprint == clean.fingerprint


@given(
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=8, unique=True)
    | st.lists(st.text("0aAN,'\"é#=", min_size=1), min_size=1, max_size=8, unique=True)
)
def test_ids_survive(folder, odd):
    ids = [*odd, *(type(odd[0])(n) for n in range(1111, 1211) if n not in odd)][:80]
    nodes = NODES.assign(person=ids)
    edges = links(nodes).set_axis(["source", "target"], axis=1)
    dataset = load(folder, nodes, edges)
    assert list(map(str, dataset.ids.tolist())) == list(map(str, ids))
    own = dict(zip(ids, dataset.ids, strict=True))
    assert edge_set(dataset) == {frozenset((own[a], own[b])) for a, b in edges.to_numpy() if a != b}


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n3   4\n",
        "# Nodes: 4 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n3\t4\n",
        "# 4 nodes, 2 edges\n1 2\n3 4\n",
        "1.000000000000000000e+00 2.000000000000000000e+00\n3.0 4.0\n",
        "edge,From,To\n5,1,2\n6,3,4\n",
        "Rows,2\n\nsource,target\n1,2\n3,4\n",
        "1,2,0.5\n3,4,0.25\n",
        "a,b\n1,2\n2,1\n1,1\n3,4\n3,4\n",
    ],
)
def test_edge_lists(folder, text):
    dataset = load(folder, NODES.assign(person=range(80)), text)
    assert edge_set(dataset) == {frozenset({1, 2}), frozenset({3, 4})}


@pytest.mark.parametrize(
    ("text", "first_id", "settings", "edges"),
    [
        ("0,1\n3,4\n", 0, {"edge_columns": ["0", "1"]}, [{3, 4}]),
        ("0,1\n3,4\n", 0, {"edge_columns": ["1", "2"]}, [{0, 1}, {3, 4}]),
        ("0,1\n3,4\n", 1, {}, [{3, 4}]),
        (",0,1\n0,3,4\n1,5,6\n", 0, {}, [{3, 4}, {5, 6}]),
        ("0,1\n3,4\n1,0\n", 0, {}, [{0, 1}, {3, 4}]),
        ("# edges\n0 1\n3 4\n", 0, {}, [{0, 1}, {3, 4}]),
    ],
)
def test_the_header_of_unnamed_columns_is_no_edge(folder, text, first_id, settings, edges):
    dataset = load(folder, NODES.assign(person=range(first_id, first_id + 80)), text, **settings)
    assert edge_set(dataset) == set(map(frozenset, edges))


@pytest.mark.parametrize("text", ["0,1\n3,4\n", "0\t1\t2\n3\t4\t0.5\n"])
def test_a_first_line_that_may_be_either_is_refused(folder, text):
    with pytest.raises(UserError, match=r"edge_columns=\[1,2\] if it is an edge.*\[0,1\] if"):
        load(folder, NODES.assign(person=range(80)), text)
    with pytest.raises(UserError, match="may be an edge"):
        load(folder, NODES.assign(person=range(1, 81)), text, edge_only_nodes=True)


@pytest.mark.parametrize("first", ["900,901", ",2", "#REF!,2", '"1,000",2'])
def test_a_bad_first_edge_is_not_taken_for_a_header(folder, first):
    with pytest.raises(UserError, match=r"ids that .*people.csv lacks: row 1 "):
        load(folder, NODES.assign(person=range(80)), f"{first}\n3,4\n")


def test_three_columns_of_ids_must_be_told_apart(folder):
    nodes, text = NODES.assign(person=range(80)), "year,a,b\n5,1,2\n"
    with pytest.raises(UserError, match=r"dataset\.edge_columns"):
        load(folder, nodes, text)
    assert edge_set(load(folder, nodes, text, edge_columns=["a", "b"])) == {frozenset({1, 2})}


def column(folder, cells, delimiter=";", other="0", **dialect):
    text = pd.DataFrame({"a": cells, "b": other}).to_csv(index=False, sep=delimiter)
    table = reading.read_table(save(text, folder / "column.csv"), Dialect(**dialect), "ab")
    values, stray = numbers(table.with_header("ab"), "a")
    assert not stray.any()
    return values.tolist()


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "\u00a0,", "'.", ("", ","), ("", ".")]),
    st.sampled_from(["{}", "${}", "{} €", "{}%"]),
    st.sampled_from(["-{}", "−{}", "({})", "{}-"]),
    st.sampled_from(",;\t"),
)
def test_numbers_in_any_style(folder, cents, marks, unit, negative, delimiter):
    style = str.maketrans(dict(zip(",.", marks, strict=True)))
    cells = [unit.format(f"{abs(amount) / 100:,.2f}".translate(style)) for amount in cents]
    cells = [negative.format(c) if a < 0 else c for c, a in zip(cells, cents, strict=True)]
    assert column(folder, cells, delimiter) == [amount / 100 for amount in cents]


def test_a_mark_before_three_digits(folder):
    assert column(folder, ["1.234", "5"], ",") == [1.234, 5]
    assert column(folder, ["1.234", "5"], other="2,5") == [1234, 5]
    assert column(folder, ["1,234", "5"], ",", other="2.5") == [1234, 5]
    assert column(folder, ["1.234", "5"], decimal="comma") == [1234, 5]
    for cells, delimiter in ((["1.234", "5"], ";"), (["1,234", "5"], ",")):
        with pytest.raises(UserError, match=r"row 2 \('1.234'\).*dataset.decimal=point"):
            column(folder, cells, delimiter)


def test_missing_values_can_be_numbers(folder):
    assert np.isnan(column(folder, ["-999.0", "1.5"], missing=["-999"])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "person,sex,repaid\n", "has 0 rows"),
        ("a.csv", 'person,sex,repaid\n1,"f,yes\n', "Cannot read"),
        ("a.csv", "person,sex,repaid\n1,f,yes,9\n", "column number 4 has values but no name"),
        ("a.csv", "person,sex,Sex,repaid\n1,f,m,yes\n", "different columns named Sex"),
        ("a.csv", "," * 20_000, "limit of 10,000 columns"),
        ("a.xlsx", "person,sex", "not a readable workbook"),
        ("a.parquet", "person,sex", "Cannot read"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_files(folder, name, content, message):
    with pytest.raises(UserError, match=message):
        load(folder, save(content, folder / name))


@pytest.mark.parametrize(("gibibytes", "message"), [(9, "8 GiB"), (4, "1,000,000,000 cells")])
def test_a_huge_file_is_refused_unread(tmp_path, gibibytes, message):
    path = save("1,2,3\n" * 2000, tmp_path / "huge.csv")
    os.truncate(path, gibibytes * 2**30)  # sparse: it takes no space
    with pytest.raises(UserError, match=message):
        load(tmp_path, path)
    path.unlink()


def test_rows_keep_their_numbers_across_chunks(folder, clean, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_CELLS", 100)
    assert load(folder, NODES, EDGES).fingerprint == clean.fingerprint
    with pytest.raises(UserError, match=r"row 242 \('nobody'\)"):
        load(folder, NODES, EDGES.to_csv(index=False) + "001,nobody\n")
