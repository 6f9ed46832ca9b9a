from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from scipy.special import log_softmax
from sklearn.metrics import f1_score
from sklearn.utils.class_weight import compute_sample_weight

from fairsweep.errors import UserError
from fairsweep.fairness.boosted.classes import ClassTradeoff
from fairsweep.fairness.boosted.mixture import Sample
from fairsweep.graph.graph import Graph
from fairsweep.planning.plan import plan
from fairsweep.postprocess.calibration import ClassCalibration
from fairsweep.steps import finish
from fairsweep.tasks.classes import Classes
from fairsweep.testing import check_component
from fairsweep.training.fit import build_method, learner_of
from tests.graphs import settings, small_dataset

THREE = Classes().among("abc")


@cache
def unfair(groups=2, nodes=3000):
    """The third class follows a column that follows the group. The first two do not."""
    dataset = small_dataset(nodes=nodes, groups=groups)
    x = dataset.x - dataset.x.mean(0)
    logits = np.column_stack([2 * x[:, 5], 2 * x[:, 4], 1.1 * x[:, 0] / groups + x[:, 3]])
    labels = (logits + np.random.default_rng(1).gumbel(size=logits.shape)).argmax(1)
    return replace(dataset, labels=labels.astype(np.int8), class_names=list("abc"))


def graph_of(dataset):
    return Graph(dataset, torch.device("cpu"), task=Classes())


def on_test(dataset, *words):
    graph, rows = graph_of(dataset), dataset.rows("test")
    predictor = learner_of(settings("task=classes", *words)).fit(graph, 0)
    labels, groups = dataset.labels[rows], dataset.groups[rows]
    decisions = predictor.score(graph.view)[rows].argmax(1)
    flipped = predictor.score(graph.view_of(graph.moved(1)))[rows].argmax(1)
    recall = pd.crosstab(groups, labels, labels == decisions, aggfunc="mean").to_numpy()
    return {
        "f1": f1_score(labels, decisions, average="macro"),
        "delta_sp": np.ptp(pd.crosstab(groups, decisions, normalize="index").to_numpy(), 0).max(),
        "delta_eo": np.ptp(recall, 0).max(),
        "cf": (flipped != decisions).mean(),
    }


def test_the_loss_and_its_weights_are_those_of_torch_and_scikit_learn():
    scores, labels = torch.randn(2, 50, 3), (torch.arange(50) ** 2 % 7 % 3).float()
    weights, each = THREE.weights(labels), labels.long().expand(2, -1)
    np.testing.assert_allclose(weights, compute_sample_weight("balanced", labels), rtol=1e-6)
    expected = (weights * F.cross_entropy(scores.mT, each, reduction="none")).mean()
    torch.testing.assert_close(THREE.loss(scores, labels, weights), expected)


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3)) + np.array([2, 0, -1])
    labels, scores = (logits + rng.gumbel(size=logits.shape)).argmax(1), 7 * logits + [0, 9, 30]
    calibration = ClassCalibration.fit(scores, labels, None)
    found = calibration.probabilities(calibration.centred(scores))
    assert np.abs(found - torch.tensor(logits).softmax(1).numpy()).mean() < 0.005


@pytest.mark.parametrize(
    ("gap", "groups", "nodes"), [("delta_sp", 3, 3000), ("delta_eo", 2, 12_000)]
)
@pytest.mark.parametrize(
    "method", ["penalty trainer.epochs=60", "boosted fairness.hops=0 fairness.rounds=40"]
)
def test_the_weight_closes_the_gap_and_the_model_stays_useful(method, gap, groups, nodes):
    words = [*f"fairness={method}".split(), f"fairness.gap={gap}"]
    free, fair = (on_test(unfair(groups, nodes), *words, f"fairness.weight={w}") for w in (0, 1))
    assert fair[gap] < free[gap] / 2
    assert fair["f1"] > free["f1"] - 0.08


def test_fairgnns_covariance_closes_the_gap_of_any_class():
    words = ["fairness=fairgnn", "backbone=sign", "fairness.lr=0.02", "trainer.epochs=40"]
    words += ["fairness.estimator_width=8", "fairness.beta=0"]
    free, fair = (on_test(unfair(), *words, f"fairness.alpha={alpha}") for alpha in (0, 10))
    assert fair["delta_sp"] < free["delta_sp"] / 2
    assert fair["f1"] > free["f1"] - 0.1


def test_niftys_counterfactual_view_keeps_the_group_out_of_decisions(monkeypatch):
    dataset = unfair()
    labels = np.where(dataset.groups & (np.arange(3000) % 2), 2, dataset.labels).astype(np.int8)
    dataset = replace(dataset, labels=labels)
    words = ["fairness=nifty", "backbone=sign", "fairness.lr=0.02", "trainer.epochs=40"]
    fair = on_test(dataset, *words)
    monkeypatch.setattr(Graph, "flipped", lambda graph, rng: graph.x)
    assert fair["cf"] < on_test(dataset, *words)["cf"] / 2
    assert fair["f1"] > 0.5


def test_the_penalty_of_two_classes_is_that_of_yes_or_no():
    dataset = small_dataset(nodes=900)
    words = ("fairness=penalty", "fairness.gap=delta_sp", "fairness.smoothing=0")
    graphs = Graph(dataset, torch.device("cpu")), graph_of(replace(dataset, class_names=["n", "y"]))
    binary, two = (
        build_method(graph, settings(*words), np.random.default_rng(0)).stages()[0].start()
        for graph in graphs
    )
    logits = graphs[0].x[binary.sample, 0] - 0.5
    both = torch.stack([0 * logits, logits], 1)
    assert two.penalty(both).item() == pytest.approx(binary.penalty(logits).item(), abs=0.01)


def test_boosted_closes_no_gap_by_nearly_collapsing():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 2, 3000)
    logits = rng.normal(size=(3000, 3)) + np.outer(4 * groups - 2, [0, 0, 1])
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    sample = Sample(log_softmax(logits, 1), np.full((3000, 2), 0.5), labels, groups)
    lines = ClassTradeoff(sample, "delta_sp", 3.0).best(None)
    given = np.bincount(lines.scores(sample.logits, sample.chances).argmax(1))
    assert (given / np.bincount(labels)).min() > 0.45


def test_boosted_validates_identical_nodes_with_the_one_class_that_they_will_get():
    dataset = unfair()
    dataset = replace(dataset, x=dataset.x * (np.arange(3000) % 2)[:, None].astype(np.float32))
    words = ("task=classes", "fairness=boosted", "fairness.hops=0", "fairness.rounds=10")
    graph, rows = graph_of(dataset), dataset.rows("val")
    fitted = finish(learner_of(settings(*words)).fitting(graph, 0))
    saved, alike = fitted.predictor.score(graph.view)[rows], rows % 2 == 0
    np.testing.assert_allclose(fitted.validation[alike], saved[alike], atol=1e-5)
    assert not np.allclose(fitted.validation[~alike], saved[~alike], atol=1e-2)


@pytest.mark.parametrize(
    "words",
    [
        "none trainer.selection=tradeoff trainer.utility=macro_f1",
        "penalty",
        "boosted",
        "nifty",
        "fairgnn",
    ],
)
def test_each_method_keeps_the_contract(words):
    check_component("task=classes", *f"fairness={words}".split())


@pytest.mark.parametrize(
    "word",
    [
        *(f"fairness={name}" for name in ("fairrf", "fairac", "fairgb", "edits")),
        "postprocess=thresholds",
        "decision.rate=0.2",
        "fairness.gap=impact_ratio",
        "search.gap=equalized_odds search=methods",
        "search.gap=individual search=inform",
        "trainer.utility=f1 trainer.selection=tradeoff",
    ],
)
def test_what_assumes_yes_or_no_is_refused_by_name(word):
    method = [] if word.startswith(("fairness=", "search")) else ["fairness=penalty"]
    with pytest.raises(UserError, match=f"{word.split()[0]} does not support task=classes"):
        plan(["task=classes", *method, *word.split()])
