import numpy as np
import pytest

from fairsweep.completion.batches import NEIGHBOURS, Batches
from fairsweep.graph.graph import Graph
from tests.graphs import load, small_dataset
from tests.replaying import KERNELS

DATASETS = {
    "sparse": lambda: small_dataset(missing=30),
    "dense": lambda: load("dataset.nodes=120", "dataset.degree=50", "dataset.missing_rate=0.2"),
}


@pytest.mark.parametrize("kind", DATASETS)
@pytest.mark.parametrize("kernel", KERNELS)
def test_each_device_hides_a_share_and_keeps_links_at_their_chance(kernel, kind):
    dataset = DATASETS[kind]()
    linked, pool = dataset.adjacency.matrix.toarray(), np.flatnonzero(dataset.observed)[5:]
    with kernel() as device:
        sizes = {"size": 40, "hidden_share": 0.25, "dropout": 0.3}
        batches = Batches(Graph(dataset, device), np.random.default_rng(0), pool, pool[:9], **sizes)
        drawn = [[each.cpu().numpy() for each in batches.draw(True)[:-1]] for _ in range(300)]
    found, expected = np.zeros(len(linked)), np.zeros(len(linked))
    for hidden, asking, rows, shown, known, owners, sources in drawn:
        sample = {*hidden, *rows[shown]}
        assert (len(hidden), len(sample), sorted(rows[known])) == (10, 40, list(pool[:9]))
        assert sample <= set(pool)
        assert (asking[:10] == hidden).all() and (np.diff(owners) >= 0).all()
        usable = linked[hidden] & dataset.observed & ~np.isin(np.arange(len(linked)), hidden)
        ends = owners[owners < 10], rows[sources[owners < 10]]
        assert usable[ends].all()
        assert len(set(zip(*ends, strict=True))) == len(ends[0])
        np.add.at(found, ends[1], 1)
        expected += np.minimum(0.7, NEIGHBOURS / usable.sum(1).clip(min=1)) @ usable
    assert found.sum() == pytest.approx(expected.sum(), rel=0.02)
    assert (abs(found - expected) <= 4 * np.sqrt(expected)).all()
    assert set(np.concatenate([batch[0] for batch in drawn])) == set(pool)
