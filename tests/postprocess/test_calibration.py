import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fairsweep.evaluation.ranking import threshold_at
from fairsweep.postprocess.calibration import Calibration
from fairsweep.tasks.binary import BINARY

SEEDS = st.integers(0, 1000)


@given(SEEDS, st.sampled_from([1e-4, 1, 1e4]), st.sampled_from([None, 0.1]))
def test_probabilities_are_those_of_a_logistic_regression(seed, scale, rate):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=2000)
    labels = rng.random(2000) < expit(1.5 * scores - 2)
    expected = LogisticRegression(C=1e9, tol=1e-8).fit(scores[:, None], labels)
    fitted = Calibration.fit(scale * scores, labels, rate)
    found = fitted.probabilities(fitted.centred(scale * scores))
    np.testing.assert_allclose(found, expected.predict_proba(scores[:, None])[:, 1], atol=0.005)


@pytest.mark.parametrize("kind", ["separated", "reversed", "constant", "wild"])
def test_the_mean_is_the_base_rate_and_the_order_stays(kind):
    labels = np.arange(100) < 30
    scores = {
        "separated": 1.0 * labels,
        "reversed": -1.0 * labels,
        "constant": np.full(100, 3.0),
        "wild": np.r_[1e6, labels[1:] + np.sin(np.arange(99))],
    }[kind]
    fitted = Calibration.fit(scores, labels, None)
    assert fitted.probabilities(scores).mean() == pytest.approx(0.3, abs=0.002)
    assert fitted.slope > 0


@given(SEEDS, st.floats(0.01, 0.99), st.sampled_from([3, 30, 10**6]))
def test_no_threshold_comes_nearer_to_the_rate(seed, rate, levels):
    scores = np.random.default_rng(seed).integers(levels, size=200).astype(np.float32)
    best = min(abs((scores > cut).mean() - rate) for cut in np.unique(scores)[:-1])
    assert abs((scores > threshold_at(scores, rate)).mean() - rate) == pytest.approx(best)


@pytest.mark.parametrize("kind", [np.asarray, torch.as_tensor])
def test_a_task_with_a_rate_approves_the_top_share(kind):
    scores = np.random.default_rng(0).permutation(50) - 100.0
    assert BINARY.at(0.2).decisions(kind(scores)).tolist() == (scores >= -60).tolist()
