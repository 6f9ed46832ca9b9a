"""Weighted links, from each method's training to the scores of newcomers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from fairsweep import UserError, load_model
from fairsweep.completion.batches import Batches
from fairsweep.completion.network import Completion, Shape
from fairsweep.completion.topology import _step, carried_over
from fairsweep.data.adjacency import Adjacency
from fairsweep.explanations.probes import Twins
from fairsweep.fairness.boosted.inputs import inputs
from fairsweep.fairness.fairgb.virtual_nodes import VirtualNodes
from fairsweep.fairness.fairsin import other_group_means
from fairsweep.predictors.description import read_description
from fairsweep.training.fit import fit
from tests.graphs import on_cpu, settings, small_dataset, with_weights
from tests.people import weighted_links
from tests.replaying import KERNELS
from tests.test_newcomers import EVERYONE, NEW, NODES, assert_alike, job
from tests.training.test_contract import options, train

EDGES = weighted_links(NODES)[:330]
LINKS = weighted_links(EVERYONE[200:-1])
LINKS = LINKS[LINKS.isin(NEW["person"].tolist()).any(axis=1)]
DATASET = with_weights(small_dataset(missing=20))
DENSE = DATASET.adjacency.valued.toarray().astype(float)
OTHERS = DENSE - np.eye(120)


def weighted_job(folder, words):
    return job(folder, f"{words} dataset.edge_weight=amount", edges=EDGES)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return weighted_job(tmp_path_factory.mktemp("weighted"), "fairness=none backbone=gcn2")


@pytest.fixture(scope="module")
def model(trained):
    return load_model(trained)


@pytest.mark.parametrize(
    "option", [each for each in options("fairness") + options("augmenter") if "edits" not in each]
)
def test_weights_change_what_every_method_learns(option):
    plain = replace(DATASET, adjacency=replace(DATASET.adjacency, weights=None))
    (fitted, scores), (other, _) = (train(dataset, [option]) for dataset in (DATASET, plain))
    assert np.isfinite(scores).all()
    assert not np.allclose(fitted.history.val_loss, other.history.val_loss, 1e-5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fairness=edits", "fairness=edits adds and removes whole links"),
        ("backbone=pyg backbone.layer=GATv2Conv", "backbone=pyg would ignore .* GATv2Conv takes"),
    ],
)
def test_what_cannot_use_weights_is_refused_by_name(tmp_path, words, message):
    with pytest.raises(UserError, match=message):
        weighted_job(tmp_path, words)


def test_trees_read_weighted_means():
    totals = OTHERS.sum(1, keepdims=True)
    means = np.divide(OTHERS, totals, where=totals > 0, out=np.eye(120))
    degree = totals / (means @ totals).clip(min=1e-12)
    expected = np.hstack([DATASET.x, means @ DATASET.x, degree])
    np.testing.assert_allclose(inputs(on_cpu(DATASET).view, 1), expected, 1e-5, 1e-6)


def test_fairsin_learns_weighted_means():
    rows, means = other_group_means(on_cpu(DATASET))
    crossing = DENSE * (DATASET.groups[:, None] != DATASET.groups) * DATASET.observed
    expected = crossing[rows] @ DATASET.x / crossing[rows].sum(1, keepdims=True)
    np.testing.assert_allclose(means, expected, 1e-4, 1e-5)


@pytest.mark.parametrize("backbone", ["gcn2", "sage", "gat", "pyg"])
def test_a_virtual_node_of_fairgb_with_all_of_a_nodes_links_gets_its_score(backbone):
    graph = on_cpu(DATASET)
    model = fit(graph, settings("fairness=none", f"backbone={backbone}", "trainer.epochs=1"), 0)[0]
    rows = graph.train.rows
    virtual = VirtualNodes(graph.structure, rows.numpy())
    picked, hosts = torch.ones(virtual.candidates.nnz), torch.arange(len(rows))
    found = virtual.scores(model, graph.view, graph.x[rows], picked, hosts)
    torch.testing.assert_close(found, model(graph.view, rows))


def test_fairac_walks_and_completes_by_weight():
    star = Adjacency.from_pairs(np.array([[0, 0], [1, 2]]), 3, np.array([1, 6]))
    steps = _step(star, np.zeros(8000, dtype=int), np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(steps) / 1000, [1, 1, 6], atol=0.15)
    carried = carried_over(np.eye(2, dtype=np.float32), np.array([-1, 0, 1]), star)
    np.testing.assert_allclose(carried[0], np.array([1, 6]) / np.hypot(1, 6), 1e-6)
    completion = Completion(4, Shape(width=5, topology_width=2, elu=False))
    codes = completion(torch.randn(3, 4), np.arange(3) > 0, star, torch.zeros(3, 2))
    torch.testing.assert_close(codes[0], (codes[1] + 6 * codes[2]) / 7)


@pytest.mark.parametrize("kernel", KERNELS[:2])
def test_a_batch_of_fairac_holds_its_links_weights(kernel):
    with kernel():
        pool = np.arange(100)
        batch = Batches(on_cpu(DATASET), np.random.default_rng(0), pool, pool, 50, 0.3, 0).draw(
            True
        )
    real = batch.owners < len(batch.hidden)
    ends = batch.hidden[batch.owners[real]], batch.rows[batch.sources[real]]
    np.testing.assert_array_equal(batch.weights[real], DENSE[ends[0].numpy(), ends[1].numpy()])


@pytest.mark.parametrize(
    "words",
    [
        *(f"fairness=none backbone={name}" for name in ("gcn2", "sage", "gat", "pyg")),
        "fairness=boosted fairness.hops=2",
        "fairness=fairac",
    ],
)
def test_newcomers_get_the_scores_of_the_whole_weighted_graph(tmp_path, words):
    folder = weighted_job(tmp_path, words)
    model = load_model(folder)
    found = model.predict(NEW, LINKS)
    assert_alike(found, model.predict(EVERYONE, pd.concat([EDGES, LINKS]))[300:])
    even = model.predict(NEW, LINKS.assign(amount=LINKS["amount"].median()))
    assert not np.allclose(found["score"], even["score"], atol=1e-4)

    reported = pd.read_parquet(folder / "model-predictions.parquet")
    test = (reported["split"] == "test").to_numpy()
    assert_alike(model.predict(NODES[test]), reported[test])

    _, _, view, rows, nodes = model.read(NEW, LINKS)
    x, scores = view.x.numpy(), model.predictor.score(view)[rows]
    probe = Twins(model.predictor, nodes, x, model.task, np.ones(len(x), int))
    twins = probe.score(rows, x[rows], x)
    np.testing.assert_allclose(twins, scores, atol=1e-5)


def test_links_without_their_weights_are_refused(model):
    with pytest.raises(
        UserError, match="trained on weighted links, and edges has no column amount"
    ):
        model.predict(NEW, LINKS.drop(columns="amount"))
    renamed = model.predict(NEW, LINKS.rename(columns={"amount": "sum"}), edge_weight="sum")
    assert_alike(renamed, model.predict(NEW, LINKS))


def test_weights_in_another_unit_are_refused(model):
    cents = LINKS.assign(amount=100 * LINKS["amount"])
    for nodes, edges in ((NEW, cents), (EVERYONE, pd.concat([EDGES, cents]))):
        with pytest.raises(UserError, match=r"links weigh outside .* Check the unit"):
            model.predict(nodes, edges)
    assert len(model.predict(NEW, cents, allow="links")) == len(NEW)


def test_a_stored_link_may_come_again_and_changes_its_weight_only_on_request(model):
    person, changed = NODES[NODES["person"] == EDGES["lender"][0]], EDGES.copy()
    assert_alike(model.predict(person, EDGES[:9]), model.predict(person))
    changed.loc[0, "amount"] /= 3
    with pytest.raises(UserError, match="another weight to 1 of the stored links"):
        model.predict(person, changed[:9])
    expected = model.predict(NODES, changed).loc[person.index]
    assert_alike(model.predict(person, changed[:9], update=True), expected)
    with pytest.raises(UserError, match="To take links out"):
        model.predict(person, EDGES[:1].assign(amount=0), update=True)


def test_a_model_without_weights_takes_none(tmp_path):
    with pytest.raises(UserError, match="trained without weights"):
        load_model(job(tmp_path)).predict(NEW, LINKS, edge_weight="amount")


def test_the_card_asks_for_weights(trained):
    assert "with their weights" in (trained / "model" / "card.md").read_text()


def test_a_request_to_mlflow_lists_weights_beside_links(trained, model):
    from mlflow import MlflowException

    from fairsweep.tracking.pyfunc import Served, signature

    names = signature(read_description(trained / "model"), True).inputs.input_names()
    assert names[-2:] == ["linked_to", "link_weights"]
    rows = NEW[:2].assign(linked_to=[["003", "017"], ["040"]])
    edges = pd.DataFrame({"from": ["300", "300", "301"], "to": ["003", "017", "040"]})
    found = Served(model).predict(rows.assign(link_weights=[[5, 80.5], "[20]"]))
    assert_alike(found, model.predict(NEW[:2], edges.assign(amount=[5, 80.5, 20])))
    with pytest.raises(MlflowException, match="link_weights must list a weight for each id"):
        Served(model).predict(rows)
