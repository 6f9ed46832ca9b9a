from dataclasses import replace

import numpy as np
import pytest
import torch
from fairlearn.metrics import demographic_parity_difference, true_positive_rate_difference
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from fairsweep.training.fit import build_method, fit
from tests.graphs import on_cpu, settings, small_dataset


def unfair(groups=2, nodes=3000, quantile=0.5, **options):
    """The label follows a column that follows the group, and one that does not."""
    dataset = small_dataset(nodes=nodes, groups=groups, **options)
    merit = 0.6 * dataset.x[:, 1] + dataset.x[:, 5] + np.random.default_rng(1).normal(size=nodes)
    return replace(dataset, labels=(merit > np.quantile(merit, quantile)).astype(np.int8))


def on_test(dataset, *words):
    graph, rows = on_cpu(dataset), dataset.rows("test")
    model = fit(graph, settings("fairness=penalty", "trainer.epochs=60", *words), 0).model
    labels, decisions = dataset.labels[rows], model(graph.view).detach().numpy()[rows] > 0
    by_group = {"sensitive_features": dataset.groups[rows]}
    return {
        "balanced": balanced_accuracy_score(labels, decisions),
        "delta_sp": demographic_parity_difference(labels, decisions, **by_group),
        "delta_eo": true_positive_rate_difference(labels, decisions, **by_group),
    }


@pytest.mark.parametrize("groups", [2, 3])
@pytest.mark.parametrize("gap", ["delta_sp", "delta_eo"])
def test_it_closes_the_chosen_gap_and_stays_useful(groups, gap):
    dataset = unfair(groups)
    free, fair = (on_test(dataset, f"fairness.gap={gap}", f"fairness.weight={w}") for w in (0, 1))
    assert fair[gap] < free[gap] / 2
    assert fair["balanced"] > free["balanced"] - 0.08


def test_a_heavy_penalty_on_rare_positives_does_not_refuse_everyone():
    assert on_test(unfair(quantile=0.9), "fairness.weight=3")["balanced"] > 0.65


@pytest.fixture(scope="module")
def parity():
    words = ("fairness=penalty", "fairness.gap=delta_sp", "fairness.weight=1")
    graph = on_cpu(unfair(nodes=128 + 7, unknown=7))
    return build_method(graph, settings(*words), np.random.default_rng(0)).stages()[0].start()


@given(seed=st.integers(0, 1000), shift=st.floats(1, 3), scale=st.sampled_from([1e-3, 1, 1e3]))
def test_the_penalty_is_the_gap_of_real_decisions_at_any_scale(parity, seed, shift, scale):
    groups = parity.graph.groups[parity.sample]
    scores = scale * (np.random.default_rng(seed).normal(size=128) + shift * groups - 1)
    cut = np.quantile(scores, 1 - parity.base_rate, method="inverted_cdf")
    gaps = [
        demographic_parity_difference(groups, scores > threshold, sensitive_features=groups)
        for threshold in (0, cut)
    ]
    assert groups.min() == 0
    assert parity.penalty(torch.tensor(scores).float()).item() == pytest.approx(
        np.mean(gaps) - 0.01, abs=0.009
    )


def test_a_small_group_is_sampled_whole_and_does_not_shift_the_base_rate():
    dataset = unfair()
    dataset = replace(dataset, groups=(np.arange(3000) < 150).astype(np.int16))
    chosen = settings("fairness=penalty", "fairness.group_sample=200")
    method = build_method(on_cpu(dataset), chosen, np.random.default_rng(0))
    sampled = dataset.groups[method.sample]
    assert np.bincount(sampled).tolist() == [200, 150]
    assert sampled[method.ranked].mean() == pytest.approx(0.05, abs=0.002)
