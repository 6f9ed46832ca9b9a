import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from fairsweep.completion import topology as module
from fairsweep.completion.topology import carried_over, deepwalk, topology
from fairsweep.data.adjacency import Adjacency

COMMUNITIES = np.arange(120) // 30


def planted(seed=0):
    odds = np.where(COMMUNITIES[:, None] == COMMUNITIES, 0.15, 0.005)
    pairs = np.stack(np.nonzero(np.random.default_rng(seed).random(odds.shape) < odds))
    return Adjacency.from_pairs(pairs, len(COMMUNITIES))


def test_the_vectors_show_planted_communities():
    found = KMeans(4, n_init=5, random_state=0).fit_predict(deepwalk(planted(), 8, 0))
    assert adjusted_rand_score(COMMUNITIES, found) > 0.9


def test_they_are_made_once_per_graph_and_seed(tmp_path, monkeypatch):
    first = topology(planted(), 8, 0, tmp_path)
    np.testing.assert_array_equal(first, topology(planted(), 8, 0, None))
    assert not np.array_equal(first, topology(planted(), 8, 1, tmp_path))
    assert not np.array_equal(first, topology(planted(1), 8, 0, tmp_path))
    for path in tmp_path.glob("*.npy"):
        path.write_bytes(path.read_bytes()[:500])
    np.testing.assert_array_equal(first, topology(planted(), 8, 0, tmp_path))
    monkeypatch.delattr(module, "deepwalk")
    np.testing.assert_array_equal(first, topology(planted(), 8, 0, tmp_path))


@pytest.mark.parametrize("pairs", [[[], []], [[0], [1]]])
def test_a_graph_smaller_than_the_width(pairs):
    vectors = deepwalk(Adjacency.from_pairs(np.array(pairs, int), 3), 64, 0)
    assert vectors.shape == (3, 64)
    assert np.isfinite(vectors).all()


def test_new_nodes_take_after_their_neighbours():
    path = Adjacency.from_pairs(np.array([[0, 1, 2], [2, 2, 3]]), 5)
    found = carried_over(np.eye(2, dtype=np.float32), np.array([1, 0, -1, -1, -1]), path)
    between = [0.5**0.5] * 2
    np.testing.assert_allclose(found, [[0, 1], [1, 0], between, between, [0, 0]], rtol=1e-6)
