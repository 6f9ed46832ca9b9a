"""MCCNifty beside its formulas, written out with dense matrices."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import Dirichlet, kl_divergence

from fairsweep import UserError, load_model
from fairsweep.data.adjacency import Adjacency
from fairsweep.explanations.probes import Twins
from fairsweep.fairness.mccnifty.evidence import certainty, evidential_loss, fused
from fairsweep.fairness.mccnifty.pagerank import nearest, pagerank, transitions
from fairsweep.graph.view import View
from fairsweep.training.fit import build_method, fit
from tests.graphs import double_precision, on_cpu, settings, small_dataset, with_weights
from tests.test_newcomers import EVERYONE, NEW, assert_alike, job
from tests.test_weights import EDGES, LINKS, weighted_job

DATASET = small_dataset()
WEIGHTED = with_weights(DATASET)


def dense_pagerank(adjacency):
    links = adjacency.valued.toarray().astype(float)
    return 0.15 * np.linalg.inv(np.eye(len(links)) - 0.85 * links / links.sum(1, keepdims=True))


def dempster(one, other):
    classes = one.size(-1)
    (b1, u1), (b2, u2) = (
        (e / (total := (e + 1).sum(-1, keepdim=True)), classes / total) for e in (one, other)
    )
    pairs = [(c, d) for c in range(classes) for d in range(classes) if c != d]
    conflict = sum(b1[..., c] * b2[..., d] for c, d in pairs)[..., None]
    belief, uncertainty = (b1 * b2 + b1 * u2 + b2 * u1) / (1 - conflict), u1 * u2 / (1 - conflict)
    return belief * classes / uncertainty


def dense_loss(evidence, labels, annealing):
    a, nodes = evidence + 1, torch.arange(len(labels))
    wrong = a.clone()
    wrong[nodes, labels] = 1
    divergence = kl_divergence(Dirichlet(wrong), Dirichlet(torch.ones_like(a)))
    return (a.sum(1).digamma() - a[nodes, labels].digamma() + annealing * divergence).mean()


def dense_embeddings(model, x, links):
    train = torch.as_tensor(DATASET.x[DATASET.rows("train")]).double()
    x = (x - train.mean(0)) / train.std(0, correction=0).clamp(min=1)

    def one_pass(links):
        scale = links.sum(1, keepdim=True).rsqrt()
        return model.backbone.layer.linear(scale * links @ (scale * x))

    first = model.head(one_pass(links)).detach().exp().log1p()
    uncertainty, loops = 2 / (first + 1).sum(1), torch.eye(len(x))
    return one_pass((links - loops) * (1 - uncertainty) + loops)


def dense_evidence(model, x, links):
    return model.head(dense_embeddings(model, x, links)).exp().log1p()


def dense_graphs(graph):
    graphs = nearest(graph.structure.adjacency, [5, 10, 20])
    return [graph.tensor(each.valued.toarray()) for each in graphs]


@pytest.mark.parametrize("dataset", [DATASET, WEIGHTED], ids=["plain", "weighted"])
def test_pagerank_is_the_dense_one(dataset):
    exact, rows = dense_pagerank(dataset.adjacency), np.arange(3, 120)
    found = pagerank(transitions(dataset.adjacency), rows, steps=150, tolerance=0)
    np.testing.assert_allclose(found.toarray(), exact[rows], atol=1e-9)

    np.fill_diagonal(exact, 0)
    for size, graph in zip((5, 20), nearest(dataset.adjacency, [5, 20]), strict=True):
        links = graph.valued.toarray() - np.eye(120)
        np.testing.assert_allclose(links.sum(1), size * exact.any(1), atol=1e-5)
        assert (links * exact).sum() > 0.995 * np.sort(exact)[:, -size:].sum()


@given(st.integers(0, 1000), st.integers(0, 60))
def test_the_links_do_not_depend_on_the_numbering(seed, links):
    rng = np.random.default_rng(seed)
    pairs, order = (
        rng.integers(30, size=(2, links)) // [[rng.integers(1, 9)], [1]],
        rng.permutation(30),
    )
    one, other = (nearest(Adjacency.from_pairs(p, 30), [3])[0] for p in (pairs, order[pairs]))
    np.testing.assert_array_equal(one.valued.toarray(), other.valued.toarray()[order][:, order])


def test_ties_share_a_place_and_a_hub_makes_no_dense_block():
    star = Adjacency.from_pairs(np.stack([np.zeros(600, dtype=int), np.arange(1, 601)]), 601)
    [graph] = nearest(star, [6])
    np.testing.assert_allclose(graph.valued.toarray()[0, 1:], 6 / 600)
    assert graph.entries == star.entries


@pytest.mark.parametrize("classes", [2, 3])
@double_precision()
def test_fusion_and_loss_follow_their_formulas(classes):
    torch.manual_seed(0)
    evidence, labels = torch.randn(3, 50, classes).exp(), torch.randint(classes, (50,))
    expected = dempster(dempster(evidence[2], evidence[0]), evidence[1])
    torch.testing.assert_close(fused(evidence), expected)
    torch.testing.assert_close(certainty(evidence), 1 - classes / (evidence + 1).sum(2))
    found = evidential_loss(evidence[0], labels.double(), 0.3)
    torch.testing.assert_close(found, dense_loss(evidence[0], labels, 0.3))


@double_precision()
def test_a_score_fuses_views_whose_messages_heed_uncertainty():
    graph = on_cpu(WEIGHTED)
    model = fit(graph, settings("fairness=mccnifty", "trainer.epochs=2"), 0).model
    first, second, third = (dense_evidence(model, graph.x, links) for links in dense_graphs(graph))
    a = dempster(dempster(first, second), third) + 1
    torch.testing.assert_close(model(graph.view).sigmoid(), a[:, 1] / a.sum(1))


@double_precision()
def test_each_view_and_the_fusion_pay_a_loss_whose_weight_rises():
    words = "fairness.similarity_weight=0", "fairness.annealing_epochs=2", "augmenter=none"
    torch.manual_seed(0)
    graph = on_cpu(DATASET)
    method = build_method(graph, settings("fairness=mccnifty", *words), np.random.default_rng(0))
    method.eval()  # the spectral norms stand still
    method.compares, rows, labels = False, graph.train.rows, graph.train.labels.long()
    for annealing in (0, 0.5, 1, 1):
        losses = []
        for x in (graph.x, graph.moved(1)):
            each = [dense_evidence(method.model, x, links)[rows] for links in dense_graphs(graph)]
            each.append(dempster(dempster(*each[:2]), each[2]))
            losses += [dense_loss(evidence, labels, annealing) for evidence in each]
        torch.testing.assert_close(method.step(), torch.stack(losses).mean())


@double_precision()
def test_each_graph_gets_niftys_similarity_which_trains_the_backbone():
    words = "fairness.similarity_weight=1", "fairness.weight_decay=0", "augmenter=none"
    torch.manual_seed(0)
    graph = on_cpu(DATASET)
    method = build_method(graph, settings("fairness=mccnifty", *words), np.random.default_rng(0))
    model, both = method.eval().model, (graph.x, graph.moved(1))
    pairs = ([dense_embeddings(model, x, links) for x in both] for links in dense_graphs(graph))
    expected = torch.stack([method.siamese(pair, graph.train.rows) for pair in pairs]).mean()
    before = model(graph.view)
    torch.testing.assert_close(method.step(), expected)
    assert not torch.allclose(model(graph.view), before)


def test_scores_hardly_depend_on_a_group_that_decides_the_label():
    dataset = replace(DATASET, labels=DATASET.groups.astype(np.int8))
    apart = Adjacency.from_pairs(np.empty((2, 0)), 120)
    words = "fairness.neighbours=5", "fairness.lr=0.03", "trainer.selection=last"
    graph = on_cpu(replace(dataset, adjacency=apart))

    def dependence(columns):
        shown = on_cpu(replace(dataset, adjacency=apart, sensitive_columns=columns))
        model = fit(shown, settings("fairness=mccnifty", *words, "trainer.epochs=60"), 0).model
        return (model(graph.view) - model(View(graph.moved(1), graph.view.edges))).abs().mean()

    assert dependence(DATASET.sensitive_columns) < dependence([]) / 4  # the second flips nothing


def test_features_in_the_thousands_do_not_silence_the_evidence():
    x = DATASET.x.copy()
    x[:, 2] = 3000 + 2000 * x[:, 2]
    graph = on_cpu(replace(DATASET, x=x))
    words = "fairness.lr=0.03", "fairness.annealing_epochs=1", "trainer.epochs=30"
    scores = fit(graph, settings("fairness=mccnifty", *words), 0).model(graph.view)
    assert 0.1 < scores.std() < 10


def test_newcomers_get_the_scores_of_the_whole_weighted_graph_in_any_order(tmp_path):
    model = load_model(weighted_job(tmp_path, "fairness=mccnifty"))
    whole = model.predict(EVERYONE[::-1], pd.concat([LINKS, EDGES]))[::-1]
    assert_alike(model.predict(NEW, LINKS), whole[300:])
    _, _, view, rows, nodes = model.read(NEW, LINKS)
    x = view.x.numpy()
    probe = Twins(model.predictor, nodes, x, model.task, np.ones(len(x), int))
    twins = probe.score(rows, x[rows], x)
    np.testing.assert_allclose(twins, model.predictor.score(view)[rows], atol=1e-5)


def test_a_layer_that_takes_no_weights_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"fairness=mccnifty .* SAGEConv takes no edge_weight"):
        job(tmp_path, "fairness=mccnifty backbone=pyg backbone.layer=SAGEConv")
