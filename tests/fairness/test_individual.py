"""InFoRM, REDRESS and GUIDE: each loss as a dense one, and each mechanism switched off."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy import sparse
from scipy.spatial.distance import cdist

from fairsweep.data.adjacency import Adjacency
from fairsweep.evaluation.metrics import measure
from fairsweep.predictors.description import lists_nodes
from fairsweep.training.fit import build_method, fit
from tests.graphs import double_precision, on_cpu, predict, save_network, settings, small_dataset

METHODS = ["inform", "redress", "guide"]
DATA = replace(small_dataset(nodes=150, groups=3, unknown=10), protocol="transductive")
TRAIN = DATA.rows("train")


def with_pairs(dataset, seed=0):
    nodes = len(dataset.ids)
    upper = sparse.triu(sparse.random_array((nodes, nodes), density=0.15, rng=seed), 1)
    return replace(dataset, similar_pairs=sparse.csr_array(upper + upper.T))


def dense(dataset):
    """The training people's pairs, and their similarity on REDRESS's scale."""
    if dataset.similar_pairs is not None:
        pairs = dataset.similar_pairs.toarray()[np.ix_(TRAIN, TRAIN)]
        return torch.tensor(pairs), 10 * pairs / pairs.max()
    squares = cdist(*[dataset.x[TRAIN, :6]] * 2, "sqeuclidean")
    places = squares.argsort(1).argsort(1)
    pairs = 1.0 * ((places > 0) & (places <= 10))
    return torch.tensor(pairs), (10 - 5 * squares / squares.mean()).clip(min=0)


def built(dataset, *words):
    return build_method(on_cpu(dataset), settings(*words), np.random.default_rng(0))


def assert_same_loss(method, written_out):
    scores = torch.randn(len(TRAIN), generator=torch.Generator().manual_seed(0)).requires_grad_()
    losses = method.in_training.penalty(scores), written_out(scores)
    torch.testing.assert_close(*losses, rtol=1e-3, atol=0)
    gradients = [torch.autograd.grad(loss, scores)[0] for loss in losses]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3 * float(gradients[1].abs().max()))


def trace(pairs, z):
    symmetric = (pairs + pairs.T) / 2
    return z @ (torch.diag(symmetric.sum(1)) - symmetric) @ z / pairs.sum()


both_sources = pytest.mark.parametrize(
    "dataset", [DATA, with_pairs(DATA)], ids=["features", "list"]
)


@both_sources
@double_precision()
def test_informs_loss_is_the_trace_with_the_laplacian(dataset):
    method = built(dataset, "fairness=inform", "fairness.weight=3")
    assert_same_loss(method, lambda z: 3 * trace(dense(dataset)[0], z))


@both_sources
@double_precision()
def test_redress_weighs_each_pair_in_either_order_by_what_a_swap_does_to_ndcg(dataset):
    pairs, similarity = dense(dataset)

    def written_out(z):
        near, losses = -(z[:, None] - z).abs(), []
        for i in np.flatnonzero(pairs.any(1)):
            gain = 2 ** similarity[i] - 1
            listed = [j for j in near[i].argsort(descending=True).tolist() if j != i][:10]
            best = [j for j in np.argsort(-gain) if pairs[i, j]][:10]
            order, loss = listed + [j for j in best if j not in listed], 0

            def dcg(ranking, gain=gain):
                return sum(gain[j] / np.log2(place + 2) for place, j in enumerate(ranking[:10]))

            for j, m in ((j, m) for j in order for m in order if gain[j] > gain[m]):
                swapped = [{j: m, m: j}.get(each, each) for each in order]
                if change := abs(dcg(swapped) - dcg(order)) / dcg(best):
                    loss = loss - change * F.logsigmoid(2 * (near[i, j] - near[i, m]))
            losses.append(loss)
        return 3 * sum(losses) / len(losses)

    method = built(dataset, "fairness=redress", "fairness.weight=3", "fairness.sharpness=2")
    assert_same_loss(method, written_out)


@both_sources
@double_precision()
def test_guides_loss_adds_the_ratios_of_all_pairs_of_groups(dataset):
    pairs, groups = dense(dataset)[0], DATA.groups[TRAIN]

    def written_out(z):
        knots = z.detach().quantile(torch.linspace(0, 1, 17), interpolation="nearest")
        within = (z[:, None] - knots[:-1]) / knots.diff()
        ranks = torch.where(within > 1 + 1e-12, 1, within.where(within > 0, 0))
        ranks = torch.column_stack([within[:, 0].where(within[:, 0] <= 1, 1), ranks[:, 1:]]).mean(1)
        squares = pairs * (ranks[:, None] - ranks) ** 2
        u = [squares[groups == g].sum() / pairs[groups == g].sum() for g in range(3)]
        uneven = sum((u[g] / u[h] - 1) ** 2 for g in range(3) for h in range(3))
        return 0.1 * trace(pairs, z) + 5 * uneven / 3

    method = built(dataset, "fairness=guide", "fairness.weight=0.1", "fairness.balance=5")
    assert_same_loss(method, written_out)


def test_guides_attention_gives_each_pair_its_own_similarity():
    graph = on_cpu(DATA)
    model = fit(graph, settings("fairness=guide", "trainer.epochs=5"), 0).model
    squares = cdist(*[DATA.x[:, :6]] * 2, "sqeuclidean")
    similarity = (1 - squares / (2 * squares[np.ix_(TRAIN, TRAIN)].mean())).clip(min=0)
    heard = np.eye(150, dtype=bool)
    for i in range(150):
        others = TRAIN[i != TRAIN]
        heard[i, others[squares[i, others].argsort()[: model.shape.neighbours]]] = True
    mapped = model.backbone(graph.view) @ model.map.weight.T
    own, other = model.attention.weight @ mapped.T
    e = graph.tensor(similarity) * F.leaky_relu(own[:, None] + other, 0.2)
    mixed = e.masked_fill(~torch.tensor(heard), -torch.inf).softmax(1) @ mapped + model.map.bias
    expected = model.head(model.norm(mixed).relu())[:, 0]
    torch.testing.assert_close(model(graph.view), expected, rtol=1e-4, atol=1e-4)


def test_guide_freezes_its_backbone_and_its_model_counts_as_holding_people(tmp_path):
    words = "fairness=guide", "fairness.plain_epochs=3", "trainer.selection=last"
    short, long = (
        fit(on_cpu(DATA), settings(*words, f"trainer.epochs={epochs}"), 0).model
        for epochs in (1, 9)
    )
    torch.testing.assert_close(short.backbone.state_dict(), long.backbone.state_dict())
    assert not torch.equal(short.attention.weight, long.attention.weight)
    save_network(tmp_path, long, settings(*words), DATA)
    assert lists_nodes(tmp_path)


def uneven_world():
    """Links join strangers, which scatters the scores of similar people, in group 1 above all."""
    dataset, rng = small_dataset(nodes=3000, columns=2), np.random.default_rng(0)
    x = rng.normal(size=(3000, 2)).astype(np.float32)
    linked = np.flatnonzero(dataset.groups == 1)
    adjacency = Adjacency.from_pairs(rng.permutation(linked).reshape(2, -1), 3000)
    merit = x[:, 0] + 0.8 * (adjacency.matrix @ x[:, 1] - x[:, 1]) + rng.normal(0, 0.5, 3000)
    labels, names = (merit > 0).astype(np.int8), ["a", "b"]
    return replace(
        dataset, x=x, labels=labels, adjacency=adjacency, feature_names=names, sensitive_columns=[]
    )


def on_test_people(*words):
    dataset = uneven_world()
    graph = on_cpu(dataset)
    model = fit(graph, settings(*words, "trainer.epochs=100", "fairness.lr=0.03"), 0).model
    return measure(predict(model, graph, dataset).query("split == 'test'"))


@pytest.mark.parametrize(("method", "weight"), [("inform", 2), ("redress", 0.3), ("guide", 2)])
def test_each_lowers_the_bias_of_held_out_people_unless_its_weight_is_zero(method, weight):
    words = [f"fairness={method}", *["fairness.balance=0"] * (method == "guide")]
    off, on = (on_test_people(*words, f"fairness.weight={each}") for each in (0, weight))
    assert on["individual_bias"] < off["individual_bias"] / 2
    assert on["ndcg"] > off["ndcg"]
    assert on["auc"] > 80


def test_guide_evens_out_the_groups_unless_its_balance_is_zero():
    off, on = (
        on_test_people("fairness=guide", "fairness.weight=0", f"fairness.balance={each}")
        for each in (0, 1)
    )
    assert on["individual_bias_ratio"] > off["individual_bias_ratio"] + 20
    assert on["auc"] > 80


@pytest.mark.parametrize("method", METHODS)
def test_no_pair_of_a_held_out_person_is_trained_on_under_either_protocol(method):
    def trained(pairs):
        chosen = settings(f"fairness={method}", "trainer.epochs=3", "trainer.selection=last")
        dataset = replace(DATA, similar_pairs=sparse.csr_array(pairs))
        return fit(on_cpu(dataset), chosen, 0).history.train_loss

    one, other = (with_pairs(DATA, seed).similar_pairs.toarray() for seed in (0, 1))
    training = np.outer(*[DATA.split == 0] * 2)
    assert trained(one) == trained(np.where(training, one, other)) != trained(other)
