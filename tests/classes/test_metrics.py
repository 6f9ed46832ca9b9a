import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from sklearn import metrics as oracle

from fairsweep.evaluation.collapse import starved
from fairsweep.evaluation.comparison import compare_models
from fairsweep.evaluation.groups import by_class, measure_groups
from fairsweep.evaluation.metrics import measure
from fairsweep.evaluation.noise import weighed
from fairsweep.evaluation.objectives import as_if_binary
from fairsweep.evaluation.scored import read_scored
from fairsweep.evaluation.shares import at_shares
from fairsweep.evaluation.slices import measure_slices, worst_slice
from fairsweep.evaluation.summary import measure_with_intervals
from fairsweep.results.disclosure import large_cells
from fairsweep.tasks.binary import BINARY
from fairsweep.tasks.classes import Classes


def table(labels, scores, groups):
    task = Classes().among("abcdefgh"[: scores.shape[1]])
    own = {"node": np.arange(len(labels)), "label": task.shown(labels), "group": groups}
    return pd.DataFrame(own | task.columns(scores, softmax(scores, 1)))


def decided(labels, decisions, groups):
    labels, classes = np.array(labels), max(*labels, *decisions) + 1
    return table(labels, np.eye(classes)[list(decisions)], groups)


def drawn(seed, nodes=900, classes=4, groups=3, tilt=0.5):
    rng = np.random.default_rng(seed)
    labels, group = rng.integers(classes, size=nodes), rng.integers(groups, size=nodes)
    scores = rng.normal(size=(nodes, classes)) + np.eye(classes)[labels]
    scores[:, 0] += tilt * group
    return labels, scores, group


@given(seed=st.integers(0, 1000), classes=st.integers(3, 6))
def test_the_metrics_are_those_of_scikit_learn_and_of_cross_tables(seed, classes):
    labels, scores, groups = drawn(seed, classes=classes)
    found, decisions = measure(table(labels, scores, groups), "classes"), scores.argmax(1)
    parity = np.ptp(pd.crosstab(groups, decisions, normalize="index").to_numpy(), axis=0)
    recall = pd.crosstab(groups, labels, labels == decisions, aggfunc="mean").to_numpy()
    chances = softmax(scores, 1)
    expected = {
        "auc": oracle.roc_auc_score(labels, chances, multi_class="ovr"),
        "average_precision": oracle.average_precision_score(np.eye(classes)[labels], chances),
        "balanced_accuracy": oracle.balanced_accuracy_score(labels, decisions),
        "accuracy": oracle.accuracy_score(labels, decisions),
        "macro_f1": oracle.f1_score(labels, decisions, average="macro"),
        "delta_sp": parity.max(),
        "delta_sp_class_mean": parity.mean(),
        "delta_eo": np.ptp(recall, axis=0).max(),
        "delta_eo_class_mean": np.ptp(recall, axis=0).mean(),
    }
    assert {name: found[name] / 100 for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("nodes", [30, 600])
def test_two_classes_have_the_figures_and_intervals_of_yes_or_no(nodes):
    labels, scores, groups = drawn(nodes, nodes, classes=2)
    two, logit = table(labels, scores, groups), scores[:, 1] - scores[:, 0]
    binary = two[["node", "group"]].assign(
        label=labels, **BINARY.columns(logit, softmax(scores, 1)[:, 1])
    )
    ours, theirs = measure_with_intervals(two, "classes"), measure_with_intervals(binary)
    assert {"delta_sp", "delta_eo", "delta_eo_at_base_rate", "auc"} < ours.keys() & theirs.keys()
    for name in ours.keys() & theirs.keys():
        assert ours[name] == pytest.approx(theirs[name]), name
    gaps = ["delta_sp", "delta_eo"]
    assert weighed(measure_groups(two).values(), gaps) == weighed(
        measure_groups(binary).values(), gaps
    )


def test_the_gap_is_the_largest_of_a_class_and_not_the_total_variation():
    decisions = np.repeat([0, 1, 2, 3] * 2, [40, 40, 10, 10, 10, 10, 40, 40])
    nodes = decided(decisions, decisions, np.repeat(["g", "h"], 100))
    assert measure(nodes, "classes")["delta_sp"] == pytest.approx(30)


def test_an_empty_cell_is_undefined_and_a_tiny_one_decides_no_gap():
    labels = np.repeat([0, 1, 2, 0, 1, 0], [30, 30, 30, 30, 30, 19])
    decisions, groups = labels.copy(), np.repeat(["g", "h", "tiny"], [90, 60, 19])
    decisions[:3], decisions[-19:] = 1, 1
    nodes = decided(labels, decisions, groups)
    assert by_class(measure_groups(nodes))["c"]["h"]["true_positive_rate"] is None
    assert measure(nodes, "classes")["delta_eo"] == pytest.approx(10)
    assert measure(nodes, "classes")["delta_sp"] == pytest.approx(100 / 3)
    assert measure_with_intervals(nodes, "classes")["delta_eo"]["high"] < 40
    alone = measure_with_intervals(nodes[groups != "h"], "classes")
    assert alone["delta_eo"]["value"] is alone["delta_sp_by_chance"]["value"] is None


def test_the_level_of_chance_is_the_gap_of_shuffled_groups():
    labels, scores, groups = drawn(0)
    found, rng, decisions = (
        measure(table(labels, scores, groups), "classes"),
        np.random.default_rng(0),
        scores.argmax(1),
    )
    members, hits = np.eye(4)[labels], np.eye(4)[decisions]

    def gaps(shuffled):
        within = np.eye(3)[shuffled].T
        parity, recall = (
            within @ hits / within.sum(1)[:, None],
            within @ (hits * members) / (within @ members),
        )
        return 100 * np.ptp(parity, axis=0).max(), 100 * np.ptp(recall, axis=0).max()

    expected = np.mean([gaps(rng.permutation(groups)) for _ in range(500)], axis=0)
    assert [found["delta_sp_by_chance"], found["delta_eo_by_chance"]] == pytest.approx(
        expected, rel=0.06
    )
    assert found["delta_sp"] > 2 * found["delta_sp_by_chance"]


@pytest.mark.parametrize("tilt", [0, 0.5])
def test_intervals_hold_the_truth(tilt):
    names = ["macro_f1", "auc", "delta_sp", "delta_eo", "delta_sp_at_base_rate"]
    truth = measure(table(*drawn(99, 60_000, tilt=tilt)), "classes")
    truth |= {} if tilt else dict.fromkeys(names[2:], 0)
    found = [
        measure_with_intervals(table(*drawn(seed, tilt=tilt)), "classes") for seed in range(20)
    ]
    for name in names:
        low, high = np.array([[each[name]["low"], each[name]["high"]] for each in found]).T
        assert ((low <= truth[name]) & (truth[name] <= high)).sum() >= 17, name
        assert (high - low).mean() < (45 if name == "delta_eo" else 30)


def test_a_paired_comparison_shows_a_closed_gap():
    fair, unfair = (table(*drawn(0, 2000, tilt=tilt)) for tilt in (0, 0.5))
    assert compare_models(fair, unfair, ["delta_sp"])["delta_sp"]["high"] < 0


@given(seed=st.integers(0, 1000), scale=st.sampled_from([1e-3, 1, 1e3]))
def test_the_base_rate_gives_the_best_assignment_with_the_labels_counts(seed, scale):
    labels, scores, _ = drawn(seed, 200)
    counts = np.bincount(labels)
    places = np.repeat(np.arange(4), counts)
    best = places[linear_sum_assignment(scores[:, places], maximize=True)[1]]
    decisions = at_shares(scale * (scores + np.array([50, 0, 0, 0])), counts)[1]
    assert decisions.sum(0) == pytest.approx(counts, abs=0.2)
    assert decisions[np.arange(200), best].mean() > 0.98


def test_giving_everyone_one_class_hides_no_gap_at_the_base_rate():
    labels, scores, groups = drawn(0)
    own, hidden = (table(labels, scores + np.array([0, shift, 0, 0]), groups) for shift in (0, 50))
    before, after = measure(own, "classes"), measure(hidden, "classes")
    assert after["delta_sp"] == 0
    assert after["delta_sp_at_base_rate"] == pytest.approx(before["delta_sp_at_base_rate"])
    assert after["delta_sp_at_base_rate"] > 15
    assert measure(table(labels, 0 * scores, groups), "classes")["delta_sp_at_base_rate"] < 1e-9


@pytest.mark.parametrize(("kept", "expected"), [(9, True), (10, False)])
def test_one_starved_class_is_a_collapse(kept, expected):
    labels = np.repeat([0, 1, 2], 40)
    nodes = decided(labels, np.where(np.arange(120) < 80 + kept, labels, 0), "g")
    assert starved(read_scored(nodes, np.zeros(120, dtype=int))) == expected


def test_chance_follows_the_number_of_classes():
    assert [as_if_binary(value, 8) for value in (12.5, 21.25, 100)] == pytest.approx([50, 55, 100])


def test_the_worst_slice_names_its_class():
    labels, scores, groups = drawn(0, 2000, groups=2, tilt=0)
    slices = pd.DataFrame({"side": np.resize(["east", "west"], 2000)})
    assert worst_slice(measure_slices(table(labels, scores, groups), slices)) is None
    scores[:, 2] += 2 * groups * (slices["side"] == "west")
    worst = worst_slice(measure_slices(table(labels, scores, groups), slices))
    assert (worst["slice"], worst["decision"], worst["groups"]) == ("west", "c", ["0", "1"])


def test_a_rare_class_cannot_be_had_by_subtraction():
    labels = np.repeat([0, 1, 2, 3], [50, 40, 30, 4])
    (group,) = large_cells(measure_groups(decided(labels, labels, "g"))).values()
    assert [each["positives"] for each in group["classes"].values()] == [50, 40, None, None]
    assert group["classes"]["d"]["true_positive_rate"] is group["accuracy"] is None
