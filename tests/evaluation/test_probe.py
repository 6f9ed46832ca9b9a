import numpy as np
import pytest
from scipy.stats import norm

from fairsweep.evaluation.probe import probe


def test_each_probe_finds_what_its_model_can():
    rng = np.random.default_rng(0)
    x, groups = rng.normal(size=(3000, 2)), rng.integers(2, size=3000)
    shifted = probe(x + np.outer(groups, [1, 0]), groups)
    assert shifted["Logistic regression"] == pytest.approx(100 * norm.cdf(0.5**0.5), abs=2)
    crossed = probe(x, (x.prod(1) > 0).astype(int))
    assert crossed["Logistic regression"] < 55 < 95 < crossed["Boosted trees"]


def test_without_two_groups_there_is_no_auc():
    assert set(probe(np.eye(5), np.array([0, 0, 1, -1, -1])).values()) == {None}
