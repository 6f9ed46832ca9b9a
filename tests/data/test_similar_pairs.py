import numpy as np
import pandas as pd
import pytest

from fairsweep.data.cache import read_dataset, write_dataset
from fairsweep.errors import UserError
from tests.people import links, load, people, save

NODES = people()


def read(folder, content, **settings):
    return load(folder, NODES, similar_pairs=str(save(content, folder / "alike.csv")), **settings)


def pairs_of(dataset):
    entries = dataset.similar_pairs.todok().items()
    return {(dataset.ids[i], dataset.ids[j]): weight for (i, j), weight in entries}


@pytest.mark.parametrize(
    ("content", "columns", "weights"),
    [
        ("a,b\n001,002\n003,001\n002,001\n004,004\n", None, (1, 1)),
        ("001 002\n001 003\n", None, (1, 1)),
        ("a,b,Similarity\n001,002,0.2\n003,001,2\n002,001,0.5\n005,006,0\n", None, (0.5, 2)),
        ("a;b;weight\n001;002;0,5\n001;003;2\n", None, (0.5, 2)),
        ("alike,a,b\n0.5,001,002\n2,001,003\n", ["a", "b", "alike"], (0.5, 2)),
        ("a,b,weight\n001,002,-1\n001,003,2\n", ["a", "b"], (1, 1)),
    ],
)
def test_pairs_are_mutual_and_keep_their_largest_weight(tmp_path, content, columns, weights):
    dataset = read(tmp_path, content, similar_columns=columns)
    expected = dict(zip([("001", "002"), ("001", "003")], weights, strict=True))
    assert pairs_of(dataset) == expected | {pair[::-1]: w for pair, w in expected.items()}
    assert dataset.reading["similar"].startswith("2 pairs from")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,weight\n001,002,1\n001,003,-1\n", "similarity of 0 or more: row 3"),
        ("a,b,weight\n001,002,1\n001,003,\n", "similarity of 0 or more: row 3"),
        ("a,b,distance\n001,002,1\n", r"dataset.similar_columns=\[a,b\]"),
        ("a,b,c\n001,002,003\n", r"dataset.similar_columns=\[A,B\]"),
        ("a,b\n001,002\n001,999\n", "people.csv lacks: row 3"),
        ("a,b\n001,001\n", "pairs no two people"),
        ("a,b\n", "holds no pair"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_they_are_cached_and_those_of_test_people_are_absent_from_fitting(tmp_path):
    listed = links(NODES).assign(weight=np.arange(240) + 1)
    dataset = read(tmp_path, listed)
    write_dataset(dataset, tmp_path / "cached.npz")
    assert pairs_of(read_dataset(tmp_path / "cached.npz")) == pairs_of(dataset)
    tested = set(dataset.ids[dataset.rows("test")])
    kept = {pair: weight for pair, weight in pairs_of(dataset).items() if tested.isdisjoint(pair)}
    assert pairs_of(dataset.for_fitting()) == kept != pairs_of(dataset)
    heavier = read(tmp_path, pd.concat([listed, listed[:5].assign(weight=999)]))
    assert len({each.fingerprint for each in (dataset, heavier, load(tmp_path, NODES))}) == 3
