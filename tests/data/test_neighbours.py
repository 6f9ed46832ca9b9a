import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.similarity import neighbour_pairs, similar_pairs
from fairsweep.errors import UserError

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}


def as_set(pairs):
    return {(a, b) for a, b in pairs.T.tolist() if a != b}


@given(st.integers(0, 999), st.integers(1, 50), st.integers(1, 50), st.sampled_from(list(METRICS)))
def test_each_node_gets_its_nearest_even_among_repeated_rows(seed, kinds, count, distance):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(kinds, rng.integers(2, 12)))[rng.integers(kinds, size=40)]
    pairs = neighbour_pairs(points, np.arange(40), count, None, distance)
    distances = cdist(points, points, METRICS[distance]) + np.diag(np.full(40, np.inf))
    assert len(as_set(pairs)) == pairs.shape[1] == 40 * min(count, 39)
    for node in range(40):
        found = np.sort(distances[node, pairs[1, pairs[0] == node]])
        np.testing.assert_allclose(found, np.sort(distances[node])[: min(count, 39)], atol=1e-9)


def test_a_threshold_gives_the_thesis_rule():
    points = np.random.default_rng(0).normal(size=(200, 4))
    pairs = neighbour_pairs(points, np.arange(200), 200, 0.7, "euclidean")
    assert as_set(pairs) == as_set(similar_pairs(points, 0.7))


@pytest.mark.parametrize("threshold", [None, 0.8])
def test_identical_rows_form_no_clique_no_hub_and_no_chain_in_file_order(threshold):
    pairs = neighbour_pairs(np.zeros((20_000, 2)), np.arange(20_000), 5, threshold, "euclidean")
    assert set(np.diff(Adjacency.from_pairs(pairs, 20_000).offsets)) == {11}
    first_half = pairs < 10_000
    assert (first_half[0] == first_half[1]).mean() == pytest.approx(0.5, abs=0.02)


def test_sizes_beyond_the_limits_are_refused():
    points = np.random.default_rng(0).random((500_001, 8), dtype=np.float32)
    with pytest.raises(UserError, match="at most 500,000 different rows"):
        neighbour_pairs(points, np.arange(len(points)), 10, None, "euclidean")
    with pytest.raises(UserError, match="beyond the limit"):
        neighbour_pairs(np.zeros((200_000, 1)), np.arange(200_000), 1000, None, "euclidean")
