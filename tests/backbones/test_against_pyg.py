"""Each backbone beside the same network of stock layers, in output and in every gradient."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.nn import GATConv, GCNConv, GINConv, JumpingKnowledge, SAGEConv

from fairsweep.components import factory
from fairsweep.errors import UserError
from fairsweep.graph.edges import Edges
from fairsweep.graph.view import View
from tests.graphs import double_precision, on_cpu, settings, small_dataset


def gcn_layer(layer):
    stock = GCNConv(layer.linear.in_features, layer.linear.out_features)
    stock.lin.weight, stock.bias = layer.linear.weight, layer.linear.bias
    return stock


def sage_layer(layer):
    stock = SAGEConv(layer.own.in_features, layer.own.out_features, normalize=True)
    stock.lin_l, stock.lin_r = layer.neighbours.linear, layer.own
    return stock


def gcn(net, x, edges):
    return gcn_layer(net.layer)(x, edges)


def gcn2(net, x, edges):
    return gcn_layer(net.second)(gcn_layer(net.first)(x, edges).relu(), edges)


def jk(net, x, edges):
    first = gcn_layer(net.first)(x, edges).relu()
    return JumpingKnowledge("max")([first, gcn_layer(net.second)(first, edges).relu()])


def sage(net, x, edges):
    return sage_layer(net.second)(net.between(sage_layer(net.first)(x, edges)), edges)


def gin(net, x, edges):
    stock = GINConv(nn.Identity())
    stock.nn = nn.Sequential(net.first, net.between, net.second)
    return stock(x, edges)


def gat(net, x, edges):
    layer = net.layer
    stock = GATConv(layer.linear.in_features, layer.linear.out_features)
    source, target = layer.attention.view(2, 1, 1, -1)
    own = {"lin.weight": layer.linear.weight, "att_src": source, "att_dst": target}
    return torch.func.functional_call(stock, {**own, "bias": layer.bias}, (x, edges))


def pyg(net, x, edges):
    return net.layers[0](x, edges)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("kind", ["whole", "dropped", "all dropped", "kept", "wide", "some rows"])
@pytest.mark.parametrize("stock", [gcn, gcn2, jk, sage, gin, gat, pyg])
@double_precision()
def test_backbone_equals_stock_layers(stock, kind, training):
    dataset = small_dataset(nodes=40, columns=70 if kind == "wide" else 5)
    graph, adjacency, rng = on_cpu(dataset), dataset.adjacency, np.random.default_rng(0)
    lost = rng.random(adjacency.entries) < {"whole": 0, "all dropped": 1}.get(kind, 0.4)
    ends = np.stack([adjacency.sources, adjacency.targets])
    listed = torch.tensor(ends[:, ~lost | (ends[0] == ends[1])]).long()  # directed, if any is lost
    shift = graph.tensor(rng.normal(size=graph.x.size(1)))
    view = View(graph.x, Edges(graph.structure, np.flatnonzero(lost)), shift)
    rows = graph.train.rows if kind in ("kept", "some rows") else None

    torch.manual_seed(0)
    ours = factory(settings(f"backbone={stock.__name__}")["backbone"])(graph.x.size(1))
    for parameter in ours.parameters():
        nn.init.normal_(parameter, std=0.5)
    for module in ours.train(training).modules():
        module.training &= not isinstance(module, nn.Dropout)
    theirs = copy.deepcopy(ours)

    found = ours(view.cached() if kind == "kept" else view, rows)
    expected = stock(theirs, graph.x + shift, listed)[slice(None) if rows is None else rows]
    torch.testing.assert_close(found, expected)
    weights = torch.randn_like(found)
    gradients = [
        torch.autograd.grad((output * weights).sum(), list(net.parameters()))
        for output, net in ((found, ours), (expected, theirs))
    ]
    torch.testing.assert_close(*gradients)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())  # running statistics


@pytest.mark.parametrize("kept", [True, False])
@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("stock", [gcn, gcn2])
@double_precision()
def test_a_folded_head_equals_a_linear_layer_after_stock_layers(stock, outputs, kept):
    torch.manual_seed(0)
    graph, head = on_cpu(small_dataset(nodes=40, columns=70)), nn.Linear(16, outputs)
    net = factory(settings(f"backbone={stock.__name__}")["backbone"])(71).eval()
    parameters = [nn.init.normal_(each) for each in (*net.parameters(), *head.parameters())]
    view, rows = View(graph.x, graph.view.edges, torch.randn(71)), graph.val.rows
    found = net.read_out(view.cached() if kept else view, head.weight, head.bias, rows)
    expected = head(stock(net, view.features(), view.edges.edge_index))[rows]
    torch.testing.assert_close(
        *([out, *torch.autograd.grad(out.square().sum(), parameters)] for out in (found, expected))
    )


def test_a_stock_layer_with_heads_reports_its_whole_width():
    options = ("backbone.layer=GATv2Conv", "backbone.depth=2", "backbone.options.heads=3")
    backbone = factory(settings("backbone=pyg", *options)["backbone"])(7)
    assert backbone(on_cpu(small_dataset()).view).shape == (120, backbone.width) == (120, 48)


def test_an_unknown_stock_layer_is_named():
    with pytest.raises(UserError, match=r"backbone\.layer=Nope"):
        settings("backbone=pyg", "backbone.layer=Nope")
