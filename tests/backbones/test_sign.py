import copy

import numpy as np
import torch
from sklearn.preprocessing import StandardScaler
from torch_geometric.data import Data
from torch_geometric.transforms import SIGN

from fairsweep.backbones.sign import Sign
from fairsweep.graph.view import View
from tests.graphs import on_cpu, small_dataset

GRAPH = on_cpu(small_dataset())


def inputs_only(hops):
    return Sign(GRAPH.x.size(1), hops=hops, depth=0, width=1, dropout=0.0)


def test_its_inputs_are_those_of_pyg_s_transform_standardised():
    data = SIGN(2)(Data(x=GRAPH.x, edge_index=GRAPH.view.edges.edge_index))
    scaled = StandardScaler().fit_transform(torch.cat([data.x, data.x1, data.x2], 1))
    np.testing.assert_allclose(inputs_only(2)(GRAPH.view), np.arcsinh(scaled), atol=1e-4)


def test_the_first_view_s_scaling_is_cached_for_later_ones_and_saved():
    trained, loaded = inputs_only(1), inputs_only(1)
    first, other = trained(GRAPH.view), View(3 * GRAPH.x + 1, GRAPH.view.edges)
    loaded.load_state_dict(trained.state_dict())
    assert (trained(other) - first).abs().mean() > 0.3
    for twin in (loaded, copy.deepcopy(trained)):
        torch.testing.assert_close(twin(other.cached()), trained(other))


def test_a_constant_column_is_not_blown_up():
    x = GRAPH.x.clone()
    x[:, 0], x[:, 1] = 0.1, 0
    assert inputs_only(0)(View(x, GRAPH.view.edges))[:, :2].abs().max() < 1e-6
