import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.errors import UserError
from fairsweep.evaluation.objectives import GAPS, limit_on
from fairsweep.results.recommendation import objectives, pareto_front


def gap_of(own, rationed, gap, *, collapsed=False):
    """Of a model without test metrics, so that reading one would fail."""
    names = ("auc", "delta_sp", "delta_eo", "delta_sp_at_base_rate", "delta_eo_at_base_rate")
    val = {name: {"value": v} for name, v in zip(names, (80, *own, *rationed), strict=True)}
    return objectives({"model": {"collapsed": collapsed, "rate": None, "val": val}}, gap)[1]


@pytest.mark.parametrize(("gap", "expected"), [("sp_eo", 12), ("delta_sp", 10), ("delta_eo", 7)])
def test_the_gap_is_the_larger_of_the_two_thresholds(gap, expected):
    assert gap_of((1, 7), (10, 2), gap) == expected


def test_a_collapsed_or_undefined_model_is_the_worst_possible():
    assert gap_of((0, 0), (0, 0), "sp_eo", collapsed=True) == 200
    assert gap_of((0, None), (0, None), "delta_eo") == 100
    assert gap_of((3, None), (0, None), "delta_sp") == 3


def test_a_ratio_counts_by_what_its_worse_side_lacks():
    guarded = GAPS["impact_ratio"].guarded
    assert guarded({"impact_ratio": 99, "impact_ratio_at_base_rate": 70}) == 30
    assert guarded({"impact_ratio": 0, "impact_ratio_at_base_rate": 70}) == 100
    assert guarded({"impact_ratio": None, "impact_ratio_at_base_rate": 100}) == 100


def test_the_limit_on_a_ratio_is_four_fifths_unless_stated():
    assert [limit_on("impact_ratio", each, "key") for each in (None, 10)] == [20, 10]
    assert [limit_on("delta_sp", each, "key") for each in (None, 80)] == [None, 80]


@pytest.mark.parametrize("meant_as_a_ratio", [80, 0.8, 0.2, 1])
def test_a_limit_that_reads_like_a_ratio_is_refused(meant_as_a_ratio):
    with pytest.raises(UserError, match="Four fifths is key=20"):
        limit_on("impact_ratio", meant_as_a_ratio, "key")


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=15))
def test_the_front_holds_each_unbeaten_point_once(points):
    unbeaten = {
        p for p in points if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points)
    }
    assert [points[index] for index in pareto_front(points)] == sorted(unbeaten)
