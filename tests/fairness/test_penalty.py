from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from fairlearn.metrics import (
    demographic_parity_difference,
    demographic_parity_ratio,
    equalized_odds_difference,
    false_positive_rate_difference,
    true_positive_rate_difference,
)
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score

from benchmarks.new_people import CODES
from fairsweep.training.fit import build_method, fit
from tests.graphs import on_cpu, settings, small_dataset
from tests.people import load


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
        "delta_fpr": false_positive_rate_difference(labels, decisions, **by_group),
        "equalized_odds": equalized_odds_difference(labels, decisions, **by_group),
        "impact_ratio": 1 - demographic_parity_ratio(labels, decisions, **by_group),
    }


@pytest.mark.parametrize(
    ("gap", "groups", "nodes"),
    [
        *((gap, groups, 3000) for gap in ("delta_sp", "delta_eo") for groups in (2, 3)),
        *((gap, 3, 3000) for gap in ("equalized_odds", "impact_ratio")),
        ("delta_fpr", 2, 9000),  # a smaller gap, which needs more test nodes to stand out
    ],
)
def test_it_closes_the_chosen_gap_and_stays_useful(gap, groups, nodes):
    dataset = unfair(groups, nodes)
    free, fair = (on_test(dataset, f"fairness.gap={gap}", f"fairness.weight={w}") for w in (0, 1))
    assert fair[gap] < free[gap] / 2
    assert fair["balanced"] > free["balanced"] - 0.08


def test_smoothing_closes_the_gap_for_people_that_it_never_saw(shared_data, tmp_path):
    """Without it, the network learns who among its 750 training rows is in which group."""
    table = pd.read_csv(shared_data / "income/income.csv").drop(columns="fnlwgt")
    gaps = {0: [], 0.8: []}
    for seed in range(3):
        nodes = table.sample(6000, random_state=seed)
        nodes["part"] = np.repeat(["train", "val", "test"], [750, 375, 4875])
        roles = {"id": None, "label": "income", "sensitive": "race", "split_column": "part"}
        dataset = load(tmp_path, nodes, **roles, categorical=CODES, neighbours=0)
        for smoothing, found in gaps.items():
            words = f"fairness.smoothing={smoothing}", "fairness.weight=1", "backbone.hops=0"
            found.append(on_test(dataset, *words)["delta_sp"])
    assert np.mean(gaps[0.8]) < 0.7 * np.mean(gaps[0])


def test_a_group_that_no_column_reveals_keeps_its_exact_gap():
    graph = on_cpu(unfair(groups=3))
    method = build_method(graph, settings("fairness=penalty"), np.random.default_rng(0))
    members = method.members
    method._comparing(members.mean(1, keepdim=True).expand_as(members), [torch.ones(1)])
    scores = torch.randn(len(method.sample), generator=torch.Generator().manual_seed(0))
    groups, decisions = graph.groups[method.sample], scores + members[1] > 0
    rates = np.array([decisions[groups == group].float().mean() for group in range(3)])
    np.testing.assert_allclose(
        method.contrasts @ decisions.float(), 2 * (rates - rates.mean()), atol=1e-4
    )


def test_a_heavy_penalty_on_rare_positives_does_not_refuse_everyone():
    assert on_test(unfair(quantile=0.9), "fairness.weight=3")["balanced"] > 0.65


@pytest.fixture(scope="module")
def parity():
    words = ("fairness=penalty", "fairness.gap=delta_sp", "fairness.weight=1")
    dataset = unfair(nodes=128 + 7 + 20, unknown=7)
    graph = on_cpu(replace(dataset, split=(np.arange(155) >= 135).astype(np.int8)))
    chosen = settings(*words, "fairness.smoothing=0")
    return build_method(graph, chosen, np.random.default_rng(0)).stages()[0].start()


@given(seed=st.integers(0, 1000), shift=st.floats(1, 3), scale=st.sampled_from([1e-3, 1, 1e3]))
def test_the_penalty_is_the_gap_of_real_decisions_at_any_scale(parity, seed, shift, scale):
    groups = parity.graph.groups[parity.sample]
    scores = scale * (np.random.default_rng(seed).normal(size=128) + shift * groups - 1)
    cut = np.quantile(scores, 1 - parity.rule.rate, method="inverted_cdf")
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
    groups = np.zeros(3000, dtype=np.int16)
    groups[dataset.rows("train")[:50]] = 1
    dataset = replace(dataset, groups=groups)
    chosen = settings("fairness=penalty", "fairness.group_sample=200")
    method = build_method(on_cpu(dataset), chosen, np.random.default_rng(0))
    sampled = dataset.groups[method.sample]
    assert np.bincount(sampled).tolist() == [200, 50]
    assert sampled[method.ranked].mean() == pytest.approx(0.05, abs=0.002)
