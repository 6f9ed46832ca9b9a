"""The cache holds what its key says, and only what can be trained on."""

from dataclasses import replace

import numpy as np
import pytest

from fairsweep.components import check
from fairsweep.data.cache import prepare, read_dataset
from fairsweep.data.download import DataFolder
from fairsweep.data.own.source import Custom
from fairsweep.errors import UserError
from tests.people import DEFAULTS, ROLES, edge_set, links, load, people, save

NODES = people()
EDGES = links(NODES)


@pytest.fixture
def cached(tmp_path):
    files = {"nodes": save(NODES, tmp_path / "n.csv"), "edges": save(EDGES, tmp_path / "e.csv")}
    settings = check("dataset", DEFAULTS | ROLES | {k: str(path) for k, path in files.items()})
    return lambda: prepare(settings, DataFolder(tmp_path), tmp_path / "cache")


def test_a_file_that_is_swapped_and_restored_is_not_cached(cached, tmp_path, monkeypatch):
    path, honest = tmp_path / "e.csv", Custom.load

    def swapping(source, folder):
        aside = path.rename(tmp_path / "aside")
        save(links(NODES, seed=1), path)
        dataset = honest(source, folder)
        aside.replace(path)
        return dataset

    with monkeypatch.context() as patch:
        patch.setattr(Custom, "load", swapping)
        with pytest.raises(UserError, match=r"e\.csv changed while it was read"):
            cached()
    assert edge_set(read_dataset(cached())) == edge_set(load(tmp_path, NODES, EDGES))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:4000] + bytes(512) + content[4512:],
    ],
)
def test_a_damaged_cache_is_rebuilt(cached, damage):
    path = cached()
    whole = read_dataset(path)
    path.write_bytes(damage(path.read_bytes()))
    rebuilt = read_dataset(cached())
    assert (rebuilt.fingerprint, rebuilt.reading) == (whole.fingerprint, whole.reading)


def test_a_whole_cache_is_not_rebuilt(cached, monkeypatch):
    path = cached()
    monkeypatch.setattr(Custom, "load", None)
    assert cached() == path


@pytest.mark.parametrize(
    ("field", "values", "message"),
    [
        ("labels", np.arange(80) % 3, "labels holds 2, but only -1, 0, 1"),
        ("labels", np.resize([0, 0.5, 1], 80), "labels holds 0.5"),
        ("labels", np.resize([-1, 1], 80), "without a label must be in the split none"),
        ("labels", np.zeros((80, 1)), "labels must hold one value for each"),
        ("groups", np.arange(80) % 2 + 1, "groups holds 2"),
        ("split", np.arange(80) % 5, "split holds 4"),
        ("x", np.full((80, 8), np.nan), "x must hold a finite number"),
        ("ids", np.arange(80) // 2, "each node of the adjacency once"),
    ],
)
def test_a_source_that_breaks_the_contract_is_refused(cached, monkeypatch, field, values, message):
    honest = Custom.load
    monkeypatch.setattr(Custom, "load", lambda *given: replace(honest(*given), **{field: values}))
    with pytest.raises(UserError, match=message):
        cached()
