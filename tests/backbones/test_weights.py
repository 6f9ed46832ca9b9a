"""On weighted links, each backbone equals stock layers in output and in every gradient."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from fairsweep.components import factory
from fairsweep.data.adjacency import Adjacency
from fairsweep.graph.edges import Edges, MaskedEdges
from fairsweep.graph.view import View, propagated
from tests.backbones.test_against_pyg import gat, gcn, gcn2, gcn_layer, gin, jk, pyg, sage
from tests.graphs import double_precision, on_cpu, settings, small_dataset, with_weights

KINDS = ["whole", "dropped", "masked", "kept", "wide", "some rows"]


def sign(net, x, edges, weights):
    edges, weights = gcn_norm(edges, weights, len(x))
    spread = torch.zeros_like(x).index_add(0, edges[1], weights[:, None] * x[edges[0]])
    return net.layers(((torch.cat([x, spread], 1) - net.mean) / net.scale).asinh())


WITH_EDGE_WEIGHT = {
    "gcn": lambda net, x, *links: gcn_layer(net.layer)(x, *links),
    "gcn2": lambda net, x, *links: gcn_layer(net.second)(
        gcn_layer(net.first)(x, *links).relu(), *links
    ),
    "sign": sign,
    "pyg": lambda net, x, *links: net.layers[0](x, *links),
}


def assert_equals(name, kind, draw, stock):
    dataset = with_weights(small_dataset(nodes=40, columns=70 if kind == "wide" else 5), draw)
    graph, adjacency, rng = on_cpu(dataset), dataset.adjacency, np.random.default_rng(0)
    ends = np.stack([adjacency.sources, adjacency.targets])
    lost = (rng.random(adjacency.entries) < 0.4 * (kind != "whole")) & (ends[0] != ends[1])
    edges = Edges(graph.structure, np.flatnonzero(lost))
    if kind == "masked":
        edges = MaskedEdges(graph.structure, graph.tensor(~lost))
    view = View(graph.x, edges, graph.tensor(rng.normal(size=graph.x.size(1))))
    rows = graph.train.rows if kind in ("kept", "some rows") else None

    torch.manual_seed(0)
    ours = factory(settings(f"backbone={name}")["backbone"])(graph.x.size(1)).eval()
    for parameter in ours.parameters():
        nn.init.normal_(parameter, std=0.5)
    ours.standardise(graph.view)
    theirs = copy.deepcopy(ours)
    found = ours(view.cached() if kind == "kept" else view, rows)
    links = torch.tensor(ends[:, ~lost]).long(), graph.tensor(adjacency.weights[~lost])
    expected = stock(theirs, view.features(), *links)[slice(None) if rows is None else rows]
    mix = torch.randn_like(found)
    torch.testing.assert_close(
        *(
            [output, *torch.autograd.grad((output * mix).sum(), list(net.parameters()))]
            for output, net in ((found, ours), (expected, theirs))
        )
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", WITH_EDGE_WEIGHT)
@double_precision()
def test_a_backbone_equals_its_layer_with_edge_weight(name, kind):
    assert_equals(name, kind, lambda rng, n: rng.lognormal(0, 3, n), WITH_EDGE_WEIGHT[name])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stock", [gcn, gcn2, jk, sage, gin, gat, pyg])
@double_precision()
def test_a_link_of_weight_three_counts_as_three_links(stock, kind):
    """This also holds for the layers that take no `edge_weight`."""

    def repeated(net, x, edges, weights):
        return stock(net, x, edges.repeat_interleave(weights.long(), 1))

    assert_equals(stock.__name__, kind, lambda rng, n: rng.integers(1, 5, n), repeated)


def test_views_that_share_a_pass_keep_their_own_weights():
    graph = on_cpu(with_weights(small_dataset()))
    views = [View(graph.x, Edges(graph.structure, np.arange(n, 600, 3))) for n in range(2)]
    expected = torch.stack([view.propagated("symmetric") for view in views], 1)
    torch.testing.assert_close(propagated(views)[..., :7], expected)


def test_a_light_link_outlives_a_heavy_one_that_is_dropped():
    adjacency = Adjacency.from_pairs(np.array([[0, 0], [1, 2]]), 120, np.array([1e9, 1.0]))
    graph = on_cpu(replace(small_dataset(), adjacency=adjacency))
    means = Edges(graph.structure, np.array([1])).propagate(graph.x, "mean")
    torch.testing.assert_close(means[0], graph.x[[0, 2]].mean(0))
