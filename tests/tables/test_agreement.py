import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from fairsweep.tables.agreement import Estimate, p_value


@given(seed=st.integers(0, 1000), runs=st.integers(2, 10), shift=st.floats(0, 50))
def test_matches_welch_on_the_samples_themselves(seed, runs, shift):
    rng = np.random.default_rng(seed)
    samples = rng.normal(shift, 3, runs), rng.normal(0, 10, 3)
    ours, theirs = (Estimate(sample.mean(), sample.std(ddof=1)) for sample in samples)
    expected = ttest_ind(*samples, equal_var=False).pvalue
    assert p_value(ours, runs, theirs) == pytest.approx(expected)


def test_rounding_alone_is_no_disagreement():
    assert p_value(Estimate(93.924, 0.0), 3, Estimate.parse("93.92 ± 0.00")) > 0.05
    assert p_value(Estimate(93.5, 0.0), 3, Estimate.parse("93.92 ± 0.00")) < 0.05


def test_no_judgement_without_both_spreads():
    assert p_value(Estimate(1.0, None), 1, Estimate(50.0, 0.1)) is None
    assert p_value(Estimate(1.0, 0.1), 3, Estimate.parse(0.3)) is None


@pytest.mark.parametrize(
    ("cell", "text"), [("9.40 ± 0.00", "9.40 ± 0.00"), (0.3, "0.30"), (None, "–")]
)
def test_a_published_cell_prints_as_published(cell, text):
    assert str(Estimate.parse(cell)) == text
