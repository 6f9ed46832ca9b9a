import hypothesis
import numpy as np
import pytest
from fairlearn.metrics import demographic_parity_difference, true_positive_rate_difference
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from fairsweep.evaluation.scored import Scored
from fairsweep.training.fit import fit
from fairsweep.training.selection import gap_limit, tradeoff
from tests.graphs import on_cpu, settings, small_dataset

DATASET = small_dataset(nodes=300)


def validation(*words):
    """The selected epoch, and its accuracy, AUC and summed gaps."""
    graph, rows = on_cpu(DATASET), DATASET.rows("val")
    model, history, _ = fit(graph, settings("fairness=none", "fairness.lr=0.03", *words), 0)
    scores, labels = model(graph.view).detach().numpy()[rows], DATASET.labels[rows]
    gaps = sum(
        gap(labels, scores > 0, sensitive_features=DATASET.groups[rows])
        for gap in (demographic_parity_difference, true_positive_rate_difference)
    )
    shares = [np.mean((scores > 0) == labels), roc_auc_score(labels, scores), gaps]
    return history.epoch, 100 * np.array(shares)


@pytest.fixture(scope="module")
def epochs():
    last = (validation("trainer.selection=last", f"trainer.epochs={n}") for n in range(1, 13))
    return np.array([values for _, values in last])


def test_fairest_takes_the_smallest_gaps_above_both_floors(epochs):
    floors = np.median(epochs[:, :2], axis=0) - 0.01
    gaps = np.where((epochs[:, :2] > floors).all(1), epochs[:, 2], np.inf)
    words = (f"trainer.min_accuracy={floors[0]}", f"trainer.min_auc={floors[1]}")
    epoch, values = validation("trainer.selection=fairest", "trainer.epochs=12", *words)
    assert epoch == gaps.argmin() != epochs[:, 2].argmin()
    np.testing.assert_allclose(values, epochs[epoch])


def test_below_the_floors_it_takes_the_nearest_epoch(epochs):
    words = ("trainer.min_accuracy=100", "trainer.min_auc=100", "trainer.epochs=12")
    assert validation("trainer.selection=fairest", *words)[0] == epochs[:, :2].sum(1).argmax()


def by_oracle(labels, scores, groups):
    """AUC, balanced accuracy, and the larger of the gaps at zero and at the base rate."""
    rationed = scores >= np.sort(scores)[-labels.sum()]
    gaps = [
        demographic_parity_difference(labels, made, sensitive_features=groups)
        + true_positive_rate_difference(labels, made, sensitive_features=groups)
        for made in (scores > 0, rationed)
    ]
    utilities = roc_auc_score(labels, scores), balanced_accuracy_score(labels, scores > 0)
    return 100 * np.array([*utilities, max(gaps)])


def scored(seed, signal=1.5, bias=0.0, shift=0.0):
    rng = np.random.default_rng(seed)
    labels, groups = rng.random(300) < 0.6, rng.integers(3, size=300)
    scores = rng.normal(size=300) + signal * (labels - 0.5) + bias * (groups - 1) + shift
    return Scored(labels, scores, groups, scores > 0)


@hypothesis.settings(max_examples=8)
@hypothesis.given(seed=st.integers(0, 999), weight=st.floats(0, 5), bias=st.floats(0, 1))
def test_the_rules_value_an_epoch_as_sklearn_and_fairlearn_do(seed, weight, bias):
    val = scored(seed, bias=bias)
    auc, balanced, gaps = by_oracle(val.labels, val.scores, val.groups)
    value = tradeoff(["auc", "balanced_accuracy"], weight)(val)
    assert value == pytest.approx(weight * gaps - auc - balanced)
    assert gap_limit(gaps + 0.01)(val) == pytest.approx(-auc)
    assert gap_limit(gaps - 0.01)(val) == pytest.approx(gaps)


@pytest.mark.parametrize("rule", [tradeoff(["auc", "f1", "accuracy"], 4), gap_limit(100)])
def test_neither_approving_everyone_nor_guessing_beats_an_unfair_model(rule):
    unfair = rule(scored(0, bias=1.0))
    assert unfair < rule(scored(0, shift=9.0))
    assert unfair < rule(scored(0, signal=-0.1))


def test_the_trainer_keeps_the_epoch_that_the_rule_ranks_first(epochs):
    words = ("trainer.selection=tradeoff", "trainer.utility=[auc]", "trainer.gap_weight=0")
    assert validation("trainer.epochs=12", *words)[0] == epochs[:, 1].argmax()
    words = ("trainer.selection=gap_limit", "trainer.max_gap=200")
    assert validation("trainer.epochs=12", *words)[0] == epochs[:, 1].argmax()
