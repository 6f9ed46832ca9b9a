"""The recipes of the study of FairAC, against its published counts."""

import numpy as np
import pandas as pd
import pytest

from tests.graphs import load


def sizes(dataset):
    return [len(dataset.rows(part)) for part in ("train", "val", "test")]


def test_nba(shared_data):
    ours = load("dataset=nba", folder=shared_data)
    published = load("dataset=nba", "dataset.validate_on_test=true", folder=shared_data)
    assert (ours.x.shape, ours.adjacency.edges, (ours.labels < 0).sum()) == ((403, 95), 10_621, 90)
    assert (ours.x.min(), ours.x.max()) == (-1, 1)
    assert {106, 153, 33, 172, 397} < set(ours.rows("train"))
    assert (sizes(ours), sizes(published)) == ([100, 106, 107], [100, 0, 213])
    np.testing.assert_array_equal(ours.rows("train"), published.rows("train"))


def test_bail(shared_data):
    ours = load("dataset=bail_study", folder=shared_data)
    published = load("dataset=bail_study", "dataset.validate_on_test=true", folder=shared_data)
    assert (ours.x.shape[1], sizes(ours)) == (17, [100, 4719, 4719])
    assert 1 - ours.labels[ours.rows("test")].mean() == pytest.approx(0.6285, abs=5e-5)
    np.testing.assert_array_equal(ours.rows("test"), published.rows("test"))


def test_credit_keeps_the_rebuilt_edges(shared_data):
    ours = load("dataset=credit_rebuilt_study", folder=shared_data)
    assert (ours.x.shape[1], sizes(ours)) == (13, [6000, 7500, 7500])
    assert ours.adjacency.entries == 2_896_252


@pytest.mark.parametrize(
    ("name", "column"),
    [("pokec_z", "region"), ("pokec_z_gender", "gender"), ("pokec_z_age", "AGE")],
)
def test_pokec_variants_on_the_first_rows(shared_data, tmp_path, name, column):
    sample = shared_data / "pokec_sample"
    if not sample.exists():
        pytest.skip("needs the first rows of the Pokec files in pokec_sample")
    (tmp_path / "pokec").symlink_to(sample)
    dataset = load(f"dataset={name}", "dataset.verify=false", folder=tmp_path)
    table = pd.read_csv(sample / "region_job.csv")
    assert set(table) - set(dataset.feature_names) == {"user_id", "I_am_working_in_field", column}
    values = table[column]
    expected = np.where(values == 0, -1, values > 25) if column == "AGE" else values
    np.testing.assert_array_equal(dataset.groups, expected)
    assert (dataset.groups[dataset.rows("test")] >= 0).all()
