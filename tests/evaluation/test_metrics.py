import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import (
    MetricFrame,
    demographic_parity_difference,
    demographic_parity_ratio,
    equal_opportunity_difference,
    equalized_odds_difference,
    false_positive_rate,
    false_positive_rate_difference,
    selection_rate,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from fairsweep.evaluation.groups import measure_groups
from fairsweep.evaluation.metrics import measure
from fairsweep.evaluation.scored import decisions_at_rate
from fairsweep.evaluation.summary import mean_and_std
from tests.evaluation.simulation import collapsed


def table(labels, scores, groups):
    columns = {"label": labels, "score": scores, "decision": (np.array(scores) > 0).astype(int)}
    return pd.DataFrame({**columns, "group": groups, "cf": np.nan, "consistency": np.nan})


def random_table(seed, groups, digits=1):
    rng = np.random.default_rng(seed)
    group, labels = rng.integers(groups, size=200), rng.integers(2, size=200)
    scores = (labels - 0.3 * group + rng.normal(size=200)).round(digits)
    return table(labels, scores, [f"g{j}" for j in group]).assign(probability=expit(scores))


def calibration_error(nodes):
    true, claimed = calibration_curve(nodes["label"], nodes["probability"], n_bins=10)
    sizes = pd.cut(nodes["probability"], np.linspace(0, 1, 11)).value_counts(sort=False)
    return np.average(np.abs(true - claimed), weights=sizes[sizes > 0])


@pytest.mark.parametrize("groups", [2, 3, 4])
def test_metrics_equal_scikit_learns_and_fairlearns(groups):
    nodes = random_table(groups, groups)
    pair, by = (nodes["label"], nodes["decision"]), {"sensitive_features": nodes["group"]}
    precision = MetricFrame(metrics=sk.precision_score, y_true=pair[0], y_pred=pair[1], **by)
    expected = {
        "auc": sk.roc_auc_score(nodes["label"], nodes["score"]),
        "accuracy": sk.accuracy_score(*pair),
        "balanced_accuracy": sk.balanced_accuracy_score(*pair),
        "f1": sk.f1_score(*pair),
        "positive_rate": selection_rate(*pair),
        "delta_sp": demographic_parity_difference(*pair, **by),
        "delta_eo": equal_opportunity_difference(*pair, **by),
        "delta_precision": precision.difference(),
        "delta_fpr": false_positive_rate_difference(*pair, **by),
        "equalized_odds": equalized_odds_difference(*pair, **by),
        "impact_ratio": demographic_parity_ratio(*pair, **by),
        "average_precision": sk.average_precision_score(nodes["label"], nodes["score"]),
        "calibration_error": calibration_error(nodes),
    }
    found = measure(nodes)
    assert {name: found[name] / 100 for name in expected} == pytest.approx(expected)


def test_rates_per_group_equal_fairlearns():
    nodes = random_table(0, 3)
    oracles = {
        "positive_rate": selection_rate,
        "true_positive_rate": sk.recall_score,
        "false_positive_rate": false_positive_rate,
        "precision": sk.precision_score,
        "accuracy": sk.accuracy_score,
    }
    found = measure_groups(nodes)
    assert list(found) == ["g0", "g1", "g2"]
    for name, group in nodes.groupby("group"):
        labels = group["label"]
        expected = {key: 100 * oracle(labels, group["decision"]) for key, oracle in oracles.items()}
        expected["auc"] = 100 * sk.roc_auc_score(labels, group["score"])
        expected["mean_probability"] = 100 * group["probability"].mean()
        expected["calibration_error"] = 100 * calibration_error(group)
        intervals = found[name].pop("intervals")
        assert set(intervals) == {*expected, "base_rate"}
        assert all(ends["low"] < found[name][k] < ends["high"] for k, ends in intervals.items())
        hits = group["decision"][labels == 1]
        low, high = binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
        assert intervals["true_positive_rate"] == pytest.approx(
            {"low": 100 * low, "high": 100 * high}
        )
        expected |= {"nodes": len(group), "positives": labels.sum()}
        assert found[name] == pytest.approx({**expected, "base_rate": 100 * labels.mean()})


@pytest.mark.parametrize(
    ("labels", "decisions", "gaps"),
    [("1010110011", "1100010011", (0, 50, 33.33)), ("1010111111", "1111101011", (8.33, 0, 40))],
)
def test_the_worked_cases_of_the_thesis(labels, decisions, gaps):
    found = measure(table([*map(int, labels)], [*map(int, decisions)], [1] * 6 + [0] * 4))
    names = ("delta_sp", "delta_eo", "delta_precision")
    assert [found[name] for name in names] == pytest.approx(gaps, abs=0.005)


def test_gaps_at_the_base_rate_are_fairlearns_at_that_threshold_whatever_the_models_own():
    nodes = random_table(1, 3, digits=9)
    labels, by = nodes["label"], {"sensitive_features": nodes["group"]}
    rationed = nodes["score"].rank(ascending=False) <= labels.sum()
    found = measure(table(labels, nodes["score"] + 100, nodes["group"]))
    assert found["delta_sp"] == found["delta_eo"] == 0
    parity = demographic_parity_difference(labels, rationed, **by)
    opportunity = equal_opportunity_difference(labels, rationed, **by)
    assert found["delta_sp_at_base_rate"] == pytest.approx(100 * parity)
    assert found["delta_eo_at_base_rate"] == pytest.approx(100 * opportunity)
    for name, oracle in {
        "delta_fpr": false_positive_rate_difference,
        "equalized_odds": equalized_odds_difference,
        "impact_ratio": demographic_parity_ratio,
    }.items():
        assert found[f"{name}_at_base_rate"] == pytest.approx(100 * oracle(labels, rationed, **by))


@given(st.lists(st.integers(0, 4), min_size=1, max_size=30), st.floats(0, 1))
def test_tied_scores_share_the_approvals_that_are_left(scores, rate):
    scores, approvals = np.array(scores), round(rate * len(scores))
    ranked = np.sort(scores)[::-1]
    expected = [(np.flatnonzero(ranked == score) < approvals).mean() for score in scores]
    assert decisions_at_rate(scores, approvals) == pytest.approx(expected)


def test_nodes_of_unknown_group_count_for_accuracy_and_for_no_gap():
    nodes = random_table(2, 3)
    hidden = measure(nodes.assign(group=nodes["group"].where(nodes["group"] != "g2")))
    assert hidden["auc"] == measure(nodes)["auc"]
    for name in ("delta_sp", "delta_eo", "delta_precision"):
        assert hidden[name] == measure(nodes[nodes["group"] != "g2"])[name]
    assert hidden["delta_sp"] != measure(nodes)["delta_sp"]


def test_what_cannot_be_measured_is_none():
    found = measure(table([0, 0, 0], [-1, -2, -3], ["a", "a", "b"]))
    undefined = {name for name, value in found.items() if value is None}
    assert undefined == set(found) - {
        "accuracy",
        "positive_rate",
        "delta_sp",
        "delta_sp_at_base_rate",
        "delta_fpr",
        "delta_fpr_at_base_rate",
    }


@pytest.mark.parametrize(
    ("approved", "expected"), [(14, True), (15, False), (90, False), (91, True)]
)
def test_collapse_begins_below_a_quarter_of_either_label(approved, expected):
    assert collapsed(table(np.arange(100) < 60, approved - np.arange(100), "a")) == expected


def test_mean_and_spread_over_seeds():
    assert mean_and_std([1, 2, 3]) == {"mean": 2, "std": 1}
    assert mean_and_std([1]) == {"mean": 1, "std": None}
    assert mean_and_std([1, None]) == {"mean": None, "std": None}
