from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.neighbors import NearestNeighbors

from fairsweep.backbones.base import Model
from fairsweep.backbones.graphless import Linear
from fairsweep.data import similar
from fairsweep.evaluation.metrics import measure
from tests.graphs import on_cpu, predict, small_dataset


def scored(dataset):
    """The predictions of a model whose score is the sum of the features, minus two."""
    model = Model(Linear(dataset.x.shape[1]))
    torch.nn.init.ones_(model.head.weight)
    torch.nn.init.constant_(model.head.bias, -2)
    return predict(model, on_cpu(dataset), dataset)


@pytest.mark.parametrize("count", [2, 3])
def test_cf_is_the_share_of_other_groups_in_which_the_decision_differs(count):
    dataset = small_dataset(nodes=300, groups=count, unknown=30)
    nodes = scored(dataset)
    in_group = dataset.x[:, :6].sum(1, keepdims=True) + (np.arange(count) > 0) > 2
    differing = (in_group != nodes[["decision"]].to_numpy()).sum(1) / (count - 1)
    assert differing[30:].any()
    np.testing.assert_array_equal(nodes["cf"][30:], differing[30:])
    assert nodes["cf"][:30].isna().all()
    assert nodes["group"].isna().sum() == 30


def test_cf_is_undefined_when_the_group_is_not_a_feature():
    assert measure(scored(replace(small_dataset(), sensitive_columns=[])))["cf"] is None


@pytest.mark.parametrize("sampled", [False, True])
def test_consistency_uses_scikit_learns_nearest_neighbours(sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr(similar, "MAX_DISTANCES", 0)
        monkeypatch.setattr(similar, "MIN_QUERIES", 25)
    dataset = small_dataset(nodes=300)
    nodes = scored(dataset).query("split == 'test'")
    neighbours = NearestNeighbors().fit(dataset.x[nodes.index, :6]).kneighbors()[1]
    decisions = nodes["decision"].to_numpy()
    expected = 1 - np.abs(decisions - decisions[neighbours].mean(1))
    assert measure(nodes)["consistency"] == pytest.approx(100 * expected[:: 1 + 3 * sampled].mean())
