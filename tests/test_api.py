import subprocess
import sys

import numpy as np
import pytest
import torch
from torch_geometric.data import Data

import fairsweep
from fairsweep.data.cache import read_dataset
from fairsweep.data.dataset import SPLITS
from fairsweep.sweep.plan import plan
from tests.people import ROLES, edge_set, links, load, people

NODES = people()
EDGES = links(NODES)


def dataset_of(tables, folder):
    [job] = plan([*tables.overrides(folder), f"output_dir={folder}"])[0].jobs
    return read_dataset(job.datasets()[0])


@pytest.fixture
def data():
    generator = torch.Generator().manual_seed(0)
    x, rows = torch.randn(60, 3, generator=generator), torch.arange(60)
    x[:, 1] = rows // 30
    masks = {f"{part}_mask": rows % 3 == at for at, part in enumerate(("train", "val", "test"))}
    edges = torch.randint(60, (2, 100), generator=generator)
    return Data(x, edges, y=torch.where(rows == 0, -1, rows % 2), sex=rows // 30, **masks)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, fairsweep; sys.exit(bool({'numpy', 'torch', 'hydra'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_frames_give_the_dataset_that_files_give(tmp_path):
    settings = {**ROLES, "sensitive": ("sex", "age"), "cuts": {"age": np.int64(40)}}
    tables = fairsweep.from_frames(NODES.set_index("person"), EDGES, **settings)
    expected = load(tmp_path, NODES, EDGES, sensitive=["sex", "age"], cuts={"age": [40]})
    assert dataset_of(tables, tmp_path).fingerprint == expected.fingerprint


def test_a_changed_frame_is_not_served_from_the_cache(tmp_path):
    first, second = (
        dataset_of(fairsweep.from_frames(nodes, EDGES, **ROLES), tmp_path)
        for nodes in (NODES, NODES[::-1])
    )
    assert first.ids.tolist() == second.ids.tolist()[::-1]


@pytest.mark.parametrize("sensitive", [1, "sex", np.arange(60) // 30])
def test_a_pyg_graph(data, tmp_path, sensitive):
    dataset = dataset_of(fairsweep.from_pyg(data, sensitive, scale=False), tmp_path)
    assert dataset.x.tolist() == data.x[:, [0, 2]].tolist()
    assert dataset.labels.tolist() == data.y.tolist()
    assert dataset.groups.tolist() == data.sex.tolist()
    assert [SPLITS[part] for part in dataset.split[:4]] == ["none", "val", "test", "train"]
    assert edge_set(dataset) == {frozenset(p) for p in data.edge_index.T.tolist() if p[0] != p[1]}


def test_pyg_graphs_that_do_not_fit(data):
    with pytest.raises(fairsweep.UserError, match="one value for each of the 60 nodes"):
        fairsweep.from_pyg(data, torch.zeros(5))
    with pytest.raises(fairsweep.UserError, match="no such attribute"):
        fairsweep.from_pyg(data, "age")
    data.test_mask = data.train_mask
    with pytest.raises(fairsweep.UserError, match="must not share a node"):
        fairsweep.from_pyg(data, "sex")


def test_audit_run_and_predict(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = fairsweep.from_pyg(data, "sex")
    assert graph.audit()["Groups"]["Nodes"].tolist() == [30, 30]
    assert not list(tmp_path.iterdir())

    grid = ["backbone.width=4,8", "trainer.epochs=3", "hydra.launcher.n_jobs=1"]
    results = fairsweep.run(graph, *grid, seeds=range(2), output_dir=tmp_path / "my runs")
    assert [path.name for path in tmp_path.iterdir()] == ["my runs"]
    table = results.table("test")
    assert table["backbone.width"].tolist() == [4, 8]
    assert table["auc"][1] == results.jobs[1].result["summary"]["test"]["auc"]["mean"]
    scores = results.model(results.jobs[1], seed=1).predict(graph.nodes, graph.edges)
    logged = results.predictions(results.jobs[1]).query("seed == 1")
    np.testing.assert_allclose(scores["score"], logged["score"], atol=1e-5)
