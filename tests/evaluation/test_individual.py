"""The metrics of individual fairness, against dense matrices."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.metrics import ndcg_score

from fairsweep.data.similar import ByFeatures
from fairsweep.evaluation.metrics import measure
from fairsweep.evaluation.summary import measure_with_intervals
from fairsweep.pipeline.predictions import tabulate
from fairsweep.postprocess.calibration import Calibration
from fairsweep.tasks.binary import BINARY
from tests.graphs import small_dataset

NAMES = ("individual_bias", "individual_bias_ratio", "ndcg", "ndcg_random")
DATA = small_dataset(nodes=450, columns=3, groups=3, unknown=20)
TEST = DATA.rows("test")
SCORES = DATA.x[:, :3].sum(1) + np.random.default_rng(0).normal(0, 0.5, 450)


def held_out(dataset, scores):
    nodes = tabulate(BINARY, np.tile(scores, (3, 1)), dataset, None, Calibration())
    return nodes[nodes["split"] == "test"]


def measured(dataset, scores):
    values = measure(held_out(dataset, scores))
    return {name: values[name] for name in NAMES}


def by_features():
    squares = cdist(*[DATA.x[TEST, :3]] * 2, "sqeuclidean")
    pairs = rankdata(squares, axis=1) <= 11
    np.fill_diagonal(pairs, False)
    return DATA, 1.0 * pairs, (10 - 5 * squares / squares.mean()).clip(min=0)


def by_list():
    rng, near = np.random.default_rng(1), cdist(*[DATA.x[:, :3]] * 2) < 1.5
    upper = np.triu(near * rng.uniform(1, 7, near.shape), 1)
    pairs = (upper + upper.T)[np.ix_(TEST, TEST)]
    listed = replace(DATA, similar_pairs=sparse.csr_array(upper + upper.T))
    return listed, pairs, 10 * pairs / pairs.max()


@pytest.mark.parametrize("source", [by_features, by_list])
def test_the_metrics_equal_their_dense_forms(source):
    dataset, pairs, similarity = source()
    scores, count = SCORES[TEST], len(TEST)
    others = ~np.eye(count, dtype=bool)
    squares = np.subtract.outer(*[rankdata(scores)] * 2) ** 2

    def bias(rows):
        return (pairs * squares)[rows].sum() / pairs[rows].sum() / squares[others].mean()

    of_groups = [bias(DATA.groups[TEST] == group) for group in range(3)]
    gains, nearness = (
        each[others].reshape(count, -1)[pairs.any(1)]
        for each in (2**similarity - 1, -np.abs(np.subtract.outer(scores, scores)))
    )
    found = measured(dataset, SCORES)
    assert found["individual_bias"] == pytest.approx(100 * bias(slice(None)), rel=1e-5)
    assert found["individual_bias_ratio"] == pytest.approx(
        100 * min(of_groups) / max(of_groups), rel=1e-5
    )
    assert found["ndcg"] == pytest.approx(100 * ndcg_score(gains, nearness, k=10), rel=1e-5)
    by_lot = ndcg_score(gains, np.zeros_like(gains), k=10)  # it averages over ties
    assert found["ndcg_random"] == pytest.approx(100 * by_lot, abs=2.5)


def test_similarity_is_that_of_redress_where_rows_are_centred_and_of_unit_length():
    half = np.random.default_rng(0).normal(size=(10, 4))
    x = np.vstack([half, -half]) / np.linalg.norm(np.vstack([half, half]), axis=1, keepdims=True)
    rows = np.arange(20)
    found = ByFeatures(x, [], rows).similarity(rows, np.tile(rows, (20, 1)))
    np.testing.assert_allclose(found, 5 * (x @ x.T + 1), atol=1e-9)


@given(st.floats(1e-4, 1e4), st.floats(-50, 50))
def test_shrinking_and_shifting_the_scores_change_nothing(factor, shift):
    assert measured(DATA, factor * SCORES + shift) == pytest.approx(measured(DATA, SCORES))


def test_nor_does_sending_some_scores_far_off_lower_the_bias():
    stretched = np.where(np.quantile(SCORES, 0.8) < SCORES, SCORES + 1000, SCORES)
    assert measured(DATA, stretched)["individual_bias"] == measured(DATA, SCORES)["individual_bias"]


def test_a_constant_model_is_not_measured_and_a_random_one_is_at_the_floor():
    assert set(measured(DATA, np.ones(450)).values()) == {None}
    assert measure(held_out(DATA, SCORES).assign(score=1.0))["individual_bias"] is None
    random = measured(DATA, np.random.default_rng(5).normal(size=450))
    assert 90 < random["individual_bias"] <= 100
    assert random["ndcg"] == pytest.approx(random["ndcg_random"], abs=2.5)
    nearly_constant = measured(DATA, 1.0 * (np.arange(450) == TEST[0]))
    assert nearly_constant["individual_bias"] > 50


def test_only_people_of_the_same_split_count_and_not_their_group_as_a_feature():
    x, others = DATA.x.copy(), DATA.split != 2
    x[others], x[:, 3:] = 0, 100 * x[::-1, 3:]
    assert measured(replace(DATA, x=x), np.where(others, 9, SCORES)) == measured(DATA, SCORES)


def test_without_a_pair_in_the_split_they_are_undefined():
    pairs = sparse.csr_array(([1.0], ([TEST[0]], [DATA.rows("val")[0]])), shape=(450, 450))
    found = measured(replace(DATA, similar_pairs=pairs + pairs.T), SCORES)
    assert set(found.values()) == {None}


def test_intervals_cover_what_other_such_people_get():
    def figures(seed):
        data = small_dataset(nodes=600, columns=3, seed=seed)
        noise = np.random.default_rng(seed + 1000).normal(size=600) * (0.5 + 0.5 * data.groups)
        return measure_with_intervals(held_out(data, data.x[:, :3].sum(1) + noise))

    samples = [figures(seed) for seed in range(60)]
    for name in NAMES:
        value, low, high = np.array([list(each[name].values()) for each in samples]).T
        assert ((low <= value.mean()) & (value.mean() <= high)).mean() >= 0.92, name
        assert (high - low).mean() < 2.5 * 3.92 * value.std(), name
