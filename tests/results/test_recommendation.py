import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairsweep.results.recommendation import flaw, front, recommend


def result(auc, gap, balanced=70.0, at_base_rate=0.0, collapsed=False):
    """It has no test metrics, so reading one would fail."""
    val = {"auc": auc, "balanced_accuracy": balanced, "delta_sp": gap, "delta_eo": 1.0}
    val |= {"delta_sp_at_base_rate": at_base_rate, "delta_eo_at_base_rate": 1.0}
    return {"runs": [{"collapsed": collapsed, "val": val}]}


def seeds(*results):
    return {"runs": [run for each in results for run in each["runs"]]}


@pytest.mark.parametrize(("limit", "expected"), [(20, 0), (3, 1), (2.9, 2), (0.5, None), (0, None)])
def test_the_best_auc_within_the_limit(limit, expected):
    results = [result(85, 12), result(80, 3), result(74, 1), result(70, 2)]
    assert recommend(results, "delta_sp", limit) == expected


def test_without_a_limit_a_point_of_auc_is_worth_a_point_of_gap():
    assert recommend([result(85, 12), result(80, 3), result(74, 1)], "delta_sp", None) == 1


def test_without_a_limit_half_of_the_best_lead_over_chance_is_cached():
    results = [result(90, 40, balanced=85), result(62, 1, balanced=58)]
    assert recommend(results, "delta_sp", None) == 0
    assert recommend(results, "delta_sp", 3) == 1


@pytest.mark.parametrize(
    ("tempting", "expected"),
    [
        (result(90, 0, collapsed=True), "collapsed"),
        (seeds(result(90, 1), result(90, 0, collapsed=True)), "collapsed"),
        (result(90, 0, balanced=54), "near chance"),
        (seeds(result(90, 1), result(90, 0, balanced=50.5)), "near chance"),
        (result(90, None), "undefined"),
        (result(None, 0, balanced=None), "undefined"),
    ],
)
@pytest.mark.parametrize("limit", [None, 5, 1000])
def test_useless_decisions_never_buy_a_small_gap(tempting, expected, limit):
    assert flaw(tempting, "delta_sp") == expected
    assert recommend([tempting, result(70, 4)], "delta_sp", limit) == 1
    assert recommend([tempting], "delta_sp", limit) is None


def test_a_gap_hidden_by_the_threshold_counts():
    assert recommend([result(80, 1, at_base_rate=18), result(75, 3)], "delta_sp", 3) == 1


@given(st.lists(st.tuples(st.integers(60, 66), st.integers(0, 6)), max_size=12))
def test_the_front_is_what_nothing_beats(points):
    unbeaten = {
        p for p in points if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points)
    }
    found = front([result(*point) for point in points], "delta_sp")
    assert [points[position] for position in found] == sorted(unbeaten)
