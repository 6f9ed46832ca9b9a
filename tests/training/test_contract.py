"""What every option in conf/augmenter, conf/backbone and conf/fairness must do."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from fairsweep.evaluation.predictions import predict
from fairsweep.saved import load_model, save_model
from fairsweep.sweep.compose import CONF
from fairsweep.training.fit import fit
from tests.graphs import on_cpu, settings, small_dataset


def options(group):
    return [f"{group}={path.stem}" for path in sorted((CONF / group).glob("*.yaml"))]


COMBINATIONS = [
    (method, part)
    for method in options("fairness")
    for part in (*options("augmenter"), *options("backbone"))
]
UNUSUAL = {
    "four groups, some unknown": small_dataset(groups=4, unknown=25),
    "group not a feature": replace(small_dataset(), sensitive_columns=[]),
}


def train(dataset, overrides, seed=0):
    graph, chosen = on_cpu(dataset), settings(*overrides, "trainer.epochs=4")
    fitted = fit(graph, chosen, seed)
    return fitted, predict(fitted.model, graph, dataset)["score"].to_numpy()


def test_the_options_are_found():
    assert {("fairness=nifty", "backbone=gat"), ("fairness=none", "augmenter=fairdrop")} < set(
        COMBINATIONS
    )


@pytest.mark.parametrize("overrides", COMBINATIONS, ids=" ".join)
def test_scores_follow_from_the_seed_and_not_from_test_labels(overrides, tmp_path):
    dataset = small_dataset(missing=20)
    fitted, scores = train(dataset, overrides)
    assert np.isfinite(scores).all()
    assert len(set(fitted.history.val_loss)) == 4
    assert not np.array_equal(train(dataset, overrides, seed=1)[1], scores)

    labels = dataset.labels.copy()
    labels[dataset.rows("test")] ^= 1
    again, same = train(replace(dataset, labels=labels), overrides)
    assert again.history == fitted.history
    np.testing.assert_array_equal(same, scores)

    save_model(tmp_path, fitted.model, settings(*overrides), dataset)
    saved = load_model(tmp_path)
    view = saved.view(dataset.ids, dataset.x, dataset.observed, dataset.adjacency)
    with torch.no_grad():
        np.testing.assert_array_equal(saved.network(view), scores)


@pytest.mark.parametrize("kind", UNUSUAL)
@pytest.mark.parametrize("option", [*options("fairness"), *options("augmenter")])
def test_unusual_groups_train(option, kind):
    fitted, scores = train(UNUSUAL[kind], [option])
    assert np.isfinite(scores).all()
    assert len(set(fitted.history.val_loss)) == 4
