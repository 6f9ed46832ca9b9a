import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from fairsweep.augmenters.base import Augmenter
from fairsweep.augmenters.perturbation import Perturbation
from fairsweep.augmenters.related import RelatedColumns
from tests.graphs import on_cpu, small_dataset

GRAPH = on_cpu(small_dataset(nodes=3000))  # correlations near 0.74, 0.45, 0.24, 0.12, 0.06, 0.03
DECISIONS = (GRAPH.x[GRAPH.train.rows, 0] > 1).float()


def augmenter(graph=GRAPH, rate=0.1, **bias):
    rng = np.random.default_rng(0)
    return Perturbation(graph, rng, edge_drop_rate=0.1, attribute_rate=rate, **bias)


def picked(source):
    """How often each column is shifted."""
    return np.mean([source.draw_shift().numpy() != 0 for _ in range(2000)], axis=0)


def picked_after_an_epoch(**bias):
    source = augmenter(**bias)
    source.observe(lambda: DECISIONS)
    return picked(source)


def test_one_standard_normal_number_shifts_all_picked_columns_but_no_sensitive_one():
    source = augmenter(on_cpu(small_dataset(groups=3)), rate=1.0)
    shifts = np.array([source.draw_shift().numpy() for _ in range(2000)])
    assert (shifts[:, :6] == shifts[:, :1]).all()
    assert not shifts[:, 6:].any()
    assert (shifts[:, 0].mean(), shifts[:, 0].std()) == pytest.approx((0, 1), abs=0.06)


def test_related_columns_start_with_their_correlation_as_extra_odds():
    extra = [*GRAPH.correlations[:3], 0, 0, 0]
    assert picked(augmenter(tau=0.2)) == pytest.approx([*np.add(extra, 0.1), 0], abs=0.035)


@pytest.mark.parametrize(("tau", "related"), [(0.2, 3), (0.35, 2), (0.6, 1), (0.9, 0)])
def test_tau_decides_which_columns_share_the_extra_odds(tau, related):
    expected = [min(1, 0.1 + 1 / related) if j < related else 0.1 for j in range(6)]
    assert picked_after_an_epoch(tau=tau, beta=np.inf) == pytest.approx([*expected, 0], abs=0.035)


def test_a_smaller_beta_moves_the_odds_away_from_what_decisions_depend_on():
    small, middle, large = (picked_after_an_epoch(tau=0.2, beta=beta) for beta in (0.01, 0.5, 100))
    assert small[0] + 0.05 < middle[0] < large[0] - 0.05
    assert small[:3] == pytest.approx([0.1, 0.1, 1], abs=0.035)


def test_dependence_is_the_covariance_with_the_standardised_column():
    block = GRAPH.x[GRAPH.train.rows, :3].numpy()
    expected = np.abs(np.cov((block / block.std(0)).T, DECISIONS, bias=True)[-1, :-1])
    found = RelatedColumns(GRAPH, 0.2, 0.3).dependence(DECISIONS, GRAPH.train)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


@given(st.lists(st.floats(0, 0.5), min_size=3, max_size=3), st.floats(0.01, 10))
def test_weights_are_what_a_general_solver_finds(dependence, beta):
    related = RelatedColumns(GRAPH, 0.2, beta)
    related.reweigh(torch.tensor(dependence))
    solved = minimize(
        lambda weights: weights @ dependence / beta + weights @ weights,
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-12,
    )
    assert related.weights.numpy() == pytest.approx(solved.x, abs=1e-4)


def test_validation_views_are_redrawn_only_with_related_columns_and_keep_their_edges():
    view = augmenter(rate=1.0).view(GRAPH.x)
    assert augmenter().refresh(view) is view
    redrawn = augmenter(rate=1.0, tau=0.2).refresh(view)
    assert redrawn.edges is view.edges
    assert not torch.equal(redrawn.shift, view.shift)


@pytest.mark.parametrize("learnable", [True, False])
def test_features_that_change_between_views_get_fresh_products(learnable):
    source, weight = Augmenter(GRAPH, np.random.default_rng(0)), torch.ones(1, GRAPH.x.size(1))
    x = GRAPH.x.clone().requires_grad_(learnable)
    with torch.no_grad():
        before = source.view(x).convolve("mean", weight, None)
    x.data *= 2
    after = source.view(x).convolve("mean", weight, None)
    torch.testing.assert_close(after, 2 * before)
    assert after.requires_grad == learnable
