from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from fairsweep.evaluation.objectives import ParityGap
from fairsweep.postprocess.base import Sample
from fairsweep.postprocess.thresholds import Thresholds
from tests.postprocess.simulation import FOUR, USUAL, World


def fitted(world, gap="sp_eo", tolerance=0, nodes=100_000):
    sample = world.draw(nodes, np.random.default_rng(0))
    return Thresholds(gap=gap, tolerance=tolerance).fit(sample)[:-1]


def exact(world, offsets):
    """The whole population's balanced accuracy, ΔSP and ΔEO. Groups are on the last axis."""
    balanced, rates, true, _ = exact_rates(world, offsets)
    return balanced, 100 * np.ptp(rates, axis=-1), 100 * np.ptp(true, axis=-1)


def exact_rates(world, offsets):
    shares, base = np.array(world.shares), np.array(world.base_rates)
    false, true = (norm.cdf(offsets + world.shifts + step) for step in (0, world.signal))
    positives, negatives = shares * base, shares * (1 - base)
    balanced = (true @ positives / positives.sum() + 1 - false @ negatives / negatives.sum()) / 2
    rates = base * true + (1 - base) * false
    return 100 * balanced, rates, true, false


@pytest.mark.parametrize(
    ("gap", "constraint", "position"),
    [("delta_sp", "demographic_parity", 1), ("delta_eo", "true_positive_rate_parity", 2)],
)
def test_one_gap_is_closed_as_cheaply_as_by_fairlearns_randomised_rule(gap, constraint, position):
    from fairlearn.postprocessing import ThresholdOptimizer
    from sklearn.base import BaseEstimator

    class Given(BaseEstimator):
        def fit(self, x, y):
            self.fitted_ = True
            return self

        def predict(self, x):
            return x[:, 0]

    sample = FOUR.draw(20_000, np.random.default_rng(0))
    x, labels = sample.scores[:, None].astype(float), sample.labels
    oracle = ThresholdOptimizer(
        estimator=Given(),
        constraints=constraint,
        objective="balanced_accuracy_score",
        predict_method="predict",
    ).fit(x, labels.astype(int), sensitive_features=sample.groups)
    theirs = oracle.predict(x, sensitive_features=sample.groups, random_state=0) == 1
    offsets = Thresholds(gap=gap, tolerance=0).fit(sample)
    ours = sample.scores + offsets[sample.groups] > 0
    leads = [each[labels].mean() - each[~labels].mean() for each in (ours, theirs)]
    assert 50 * leads[0] == pytest.approx(50 * leads[1], abs=0.4)
    assert exact(FOUR, offsets[:-1])[position] < 3 < 15 < exact(FOUR, np.zeros(4))[position]


@pytest.mark.parametrize("tolerance", [0, 12, 200])
def test_both_gaps_match_an_exhaustive_search_of_the_population(tolerance):
    grid = np.stack(np.meshgrid(*[np.linspace(-1.5, 1, 251)] * 2), axis=-1)
    balanced, sp, eo = exact(USUAL, grid)
    found, found_sp, found_eo = exact(USUAL, fitted(USUAL, tolerance=tolerance))
    limit = max(tolerance, (sp + eo)[balanced > balanced.max() - 0.5].min())
    assert found_sp + found_eo < limit + 1
    assert found > balanced[sp + eo <= limit].max() - 0.3


@pytest.mark.parametrize("tolerance", [0, 10])
@pytest.mark.parametrize("gap", ["delta_fpr", "equalized_odds", "impact_ratio"])
def test_the_other_gaps_match_an_exhaustive_search_too(gap, tolerance):
    world = World((0.6, 0.4), (0.5, 0.25), (0.0, -0.6), 1.5)

    def judged(offsets):
        balanced, rates, true, false = exact_rates(world, offsets)
        gaps = {
            "delta_fpr": np.ptp(false, axis=-1),
            "equalized_odds": np.maximum(np.ptp(true, axis=-1), np.ptp(false, axis=-1)),
            "impact_ratio": 1 - rates.min(-1) / rates.max(-1),
        }
        return balanced, 100 * gaps[gap]

    balanced, gaps = judged(np.stack(np.meshgrid(*[np.linspace(-1.5, 1, 251)] * 2), axis=-1))
    found, found_gap = judged(fitted(world, gap, tolerance))
    assert found_gap < tolerance + 1.5 < gaps.flat[balanced.argmax()]
    assert found > balanced[gaps <= max(tolerance, 0.5)].max() - 0.4


@pytest.mark.parametrize("signal", [0.5, 1, 3])
def test_gaps_that_cannot_both_close_are_not_escaped_by_approving_everyone(signal):
    """It keeps most of the lead that equal approval rates alone would leave, and wastes none."""
    world = World((0.5, 0.5), (0.8, 0.3), (0.0, 0.0), signal)
    balanced, sp, eo = exact(world, np.stack(np.meshgrid(*[np.linspace(-4, 1, 251)] * 2), axis=-1))
    found, found_sp, found_eo = exact(world, fitted(world))
    assert found - 50 > (balanced[sp < 1].max() - 50) / 2
    assert found > balanced[sp + eo <= found_sp + found_eo].max() - 1


def test_a_sharp_model_is_not_made_less_fair():
    """Meeting halfway between equal ΔSP and equal ΔEO would raise their sum here."""
    world = World((0.5, 0.5), (0.42, 0.33), (0.0, 0.0), 5.0)
    before, after = (exact(world, each) for each in (np.full(2, -2.5), fitted(world)))
    assert sum(after[1:]) < sum(before[1:]) / 2
    assert after[0] > 93


def test_tied_scores_are_cut_where_the_rates_really_meet():
    """Half of each group is positive, but one group's scores are a step higher."""
    groups, labels = np.repeat([0, 1], 100), np.tile([False, True], 100)
    scores = (groups + labels).astype(np.float32)
    offsets = Thresholds(gap="sp_eo", tolerance=0).fit(Sample(scores, labels, groups, 2))
    np.testing.assert_array_equal(scores + offsets[groups] > 0, labels)


def test_absent_and_unknown_groups_get_a_threshold_between_the_others():
    sample = USUAL.draw(2000, np.random.default_rng(0))
    sample.groups[:200] = -1
    offsets = Thresholds(gap="sp_eo", tolerance=0).fit(sample._replace(group_count=3))
    assert offsets[0] < offsets[2] == offsets[3] < offsets[1]


def test_a_group_without_positives_does_not_drag_the_others_along():
    sample = FOUR.draw(600, np.random.default_rng(0))
    sample = sample.only((sample.groups < 3) | (~sample.labels & (np.arange(600) < 100)))
    offsets = Thresholds(gap="delta_eo", tolerance=0).fit(sample)
    assert exact(FOUR, offsets[:-1])[0] > 72


NODE = st.tuples(
    st.floats(-(2**100), 2**100, width=32) | st.just(0.0), st.booleans(), st.integers(-1, 2)
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(NODE, max_size=30), st.sampled_from(get_args(ParityGap)))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_sample_gives_finite_offsets_whatever_its_order(nodes, gap):
    scores, labels, groups = np.array(nodes).reshape(-1, 3).T
    sample = Sample(scores.astype(np.float32), labels > 0, groups.astype(int), 3)
    thresholds = Thresholds(gap=gap, tolerance=1)
    offsets = thresholds.fit(sample)
    assert offsets.shape == (4,)
    assert np.isfinite(offsets).all()
    np.testing.assert_array_equal(thresholds.fit(sample.only(np.arange(len(nodes))[::-1])), offsets)
