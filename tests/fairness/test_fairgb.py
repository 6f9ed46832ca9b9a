import copy
from collections import Counter

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from torch_geometric import nn as stock

from fairsweep.backbones.pyg import PyG
from fairsweep.backbones.sage import Sage
from fairsweep.data.adjacency import Adjacency
from fairsweep.errors import UserError
from fairsweep.fairness.fairgb import FairGB, Mixture
from fairsweep.fairness.fairgb.virtual_nodes import VirtualNodes
from fairsweep.graph.edges import Structure
from tests.fairness.newer import assert_fairer_than_plain, build
from tests.graphs import double_precision, small_dataset
from tests.replaying import KERNELS


def on_host(mixture):
    partners, shares, picked, hosts = (each.cpu().numpy() for each in mixture)
    return Mixture(partners, shares, picked > 0, hosts)


def with_stock_layers(backbone, x, edge_index):
    """The backbone's embeddings, from PyTorch Geometric's layers on its weights."""

    def run(layer, x, **weights):
        weights = {name.replace("__", "."): value for name, value in weights.items()}
        return torch.func.functional_call(layer, weights, (x, edge_index), strict=True)

    def sage(layer, x):
        conv, near = stock.SAGEConv(x.size(1), 16, normalize=True), layer.neighbours.linear
        weights = {"lin_l__weight": near.weight, "lin_l__bias": near.bias}
        return run(conv, x, lin_r__weight=layer.own.weight, **weights)

    def gcn(layer, x):
        conv = stock.GCNConv(x.size(1), 16)
        return run(conv, x, lin__weight=layer.linear.weight, bias=layer.linear.bias)

    if isinstance(backbone, PyG):
        return backbone.layers[0](x, edge_index)
    if hasattr(backbone, "layers"):
        return backbone.layers(x)
    if isinstance(backbone, Sage):
        return sage(backbone.second, backbone.between(sage(backbone.first, x)))
    return gcn(backbone.second, gcn(backbone.first, x).relu())


@pytest.mark.parametrize("augmenter", ["none", "fairdrop"])
@pytest.mark.parametrize("backbone", ["sage", "gcn2", "mlp", "pyg"])
def test_loss_and_gradients_equal_stock_layers_on_the_grown_graph(backbone, augmenter):
    dataset = small_dataset(groups=3)
    no_dropout = "backbone.depth=1" if backbone == "pyg" else "backbone.dropout=0"
    words = f"backbone={backbone}", no_dropout, f"augmenter={augmenter}"
    with double_precision():
        ours = build(dataset, "fairness=fairgb", *words)
        mixture, x, rows = ours.draw(), ours.graph.x, dataset.rows("train")
        view = ours.augmenter.view(x)
        ours.augmenter.view = lambda x: view
        twin, found = copy.deepcopy(ours.model), ours.mixed_loss(mixture)
        mixture = on_host(mixture)

        i, j, share = rows, rows[mixture.partners], torch.tensor(mixture.shares)
        virtual = len(x) + np.arange(len(rows))
        owners, sources = (end[mixture.picked] for end in ours.virtual.candidates.nonzero())
        virtuals, entries = np.nonzero(mixture.hosts[:, None] == owners)
        added = torch.tensor(np.hstack([[sources[entries], virtual[virtuals]], [virtual, virtual]]))
        grown = torch.cat([x, share[:, None] * x[i] + (1 - share[:, None]) * x[j]])
        h = with_stock_layers(twin.backbone, grown, torch.cat([view.edges.edge_index, added], 1))
        terms, totals = [], Counter()
        for chance, *ends, own in zip(twin.head(h[virtual]).sigmoid(), i, j, share, strict=True):
            for node, part in zip(ends, (own, 1 - own), strict=True):
                cell = dataset.labels[node], dataset.groups[node]
                loss = F.binary_cross_entropy(chance, torch.tensor([float(cell[0])]))
                totals[cell] += (part * (1 - torch.exp(-loss))).item()
                terms.append((cell, part * loss))
        least = min(totals.values())
        wanted = sum(least / (totals[cell] + 1e-6) * term for cell, term in terms) / len(rows)
        torch.testing.assert_close(found, wanted)
        torch.testing.assert_close(
            torch.autograd.grad(found, list(ours.model.parameters())),
            torch.autograd.grad(wanted, list(twin.parameters())),
        )


def test_partners_differ_in_either_label_or_group():
    dataset = small_dataset(groups=3, unknown=20)
    ours, rows = build(dataset, "fairness=fairgb", "fairness.eta=0.7"), dataset.rows("train")
    labels, groups, across_labels = dataset.labels[rows], dataset.groups[rows], []
    known, degrees = groups >= 0, np.diff(dataset.adjacency.offsets) - 1
    mixtures = [on_host(ours.draw()) for _ in range(300)]
    for partners, _, _, hosts in mixtures:
        assert ((hosts == partners) | (hosts == np.arange(len(rows)))).all()
        assert (partners[~known] == np.flatnonzero(~known)).all()
        assert known[partners[known]].all()
        differs = np.stack([labels[partners] != labels, groups[partners] != groups], 1)
        [(label, group)] = np.unique(differs[known], axis=0)
        assert label != group
        across_labels.append(label)
    assert np.mean(across_labels) == pytest.approx(0.7, abs=0.08)
    assert np.var([mixture.shares for mixture in mixtures]) == pytest.approx(1 / 20, rel=0.05)
    stays = [(m.shares[known], (m.hosts != m.partners)[known]) for m in mixtures]
    assert np.polyfit(*np.hstack(stays), 1) == pytest.approx([1, 0], abs=0.08)  # with chance λ
    picked = np.mean([mixture.picked.sum() for mixture in mixtures])
    assert picked == pytest.approx(np.minimum.outer(degrees[rows], degrees).mean(1).sum(), rel=0.02)


def pick(kernel, adjacency, rows, counts, rng):
    with kernel() as device:
        virtual = VirtualNodes(Structure(adjacency, device), rows)
        return virtual, virtual.pick(torch.tensor(counts, device=device), rng).cpu().numpy() > 0


@pytest.mark.parametrize("kernel", KERNELS)
@settings(max_examples=20, derandomize=True, deadline=None)
@given(seed=st.integers(0, 2**32))
def test_each_node_gets_as_many_of_its_own_neighbours_as_asked(kernel, seed):
    dataset, rng = small_dataset(), np.random.default_rng(seed)
    rows = rng.permutation(dataset.ids)[:60]
    counts = rng.integers(np.diff(dataset.adjacency.offsets)[rows])
    virtual, picked = pick(kernel, dataset.adjacency, rows, counts, rng)
    owners, sources = (end[picked] for end in virtual.candidates.nonzero())
    np.testing.assert_array_equal(np.bincount(owners, minlength=60), counts)
    assert (dataset.adjacency.matrix.toarray()[rows[owners], sources]).all()
    assert (rows[owners] != sources).all()


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_subset_of_neighbours_is_as_likely(kernel, count):
    star = Adjacency.from_pairs(np.array([[0] * 6, range(1, 7)]), 7)
    rows, counts = np.zeros(6000, dtype=int), np.full(6000, count)
    picked = pick(kernel, star, rows, counts, np.random.default_rng(0))[1].reshape(-1, 6)
    _, seen = np.unique(picked, axis=0, return_counts=True)
    assert len(seen) == (20 if count == 3 else 15)
    assert stats.chisquare(seen).pvalue > 0.001


def test_it_lowers_the_gap():
    assert_fairer_than_plain("fairness=fairgb", "trainer.epochs=100")


def test_without_mixed_neighbours_each_node_hosts_its_own_virtual_one():
    mixture = build(small_dataset(), "fairness=fairgb", "fairness.mix_neighbours=false").draw()
    assert mixture.hosts.tolist() == list(range(40))


def test_an_empty_cell_is_refused_by_its_group_s_name():
    dataset = small_dataset()
    FairGB.require(dataset, Sage)
    rows = dataset.rows("train")
    dataset.labels[rows[dataset.groups[rows] == 1]] = 0
    with pytest.raises(UserError, match="group g=1 has only one"):
        FairGB.require(dataset, Sage)
    dataset.groups[rows[dataset.groups[rows] == 1]] = -1
    with pytest.raises(UserError, match="training nodes from two groups"):
        FairGB.require(dataset, Sage)
