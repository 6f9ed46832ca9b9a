from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight

from fairsweep.data.splits import budget_split
from fairsweep.fairness.shared.adam import Adam
from fairsweep.training.fit import build_method, fit
from tests.graphs import load, on_cpu, settings, small_dataset


def test_adam_equals_torchs_and_skips_parameters_without_a_gradient():
    ends = []
    for build in (Adam, torch.optim.Adam):
        used, unused = (torch.nn.Parameter(torch.linspace(-1, 2, 5)) for _ in range(2))
        optimizer = build([used, unused], lr=0.1, weight_decay=0.01)
        for _ in range(20):
            optimizer.zero_grad()
            used.sin().sum().backward()
            optimizer.step()
        ends.append((used, unused))
    torch.testing.assert_close(*ends)


def test_the_plain_linear_model_is_logistic_regression():
    graph = on_cpu(small_dataset(nodes=600))
    options = ("fairness.lr=0.05", "trainer.epochs=400", "trainer.selection=last")
    model = fit(graph, settings("fairness=none", "backbone=linear", *options), 0).model
    oracle = LogisticRegression(C=1e6, tol=1e-8).fit(graph.x[graph.train.rows], graph.train.labels)
    np.testing.assert_allclose(model.head.weight.detach(), oracle.coef_, atol=0.01)


def test_after_training_on_balanced_labels_the_validation_loss_is_balanced_too():
    dataset = small_dataset(nodes=600)
    labels = (dataset.x[:, 5] > -0.8).astype(np.int8)
    graph = on_cpu(replace(dataset, labels=labels, split=budget_split(labels, 60, 0)))
    model, history, _ = fit(graph, settings("fairness=none", "trainer.epochs=1"), 0)
    truth, chances = graph.val.labels.numpy(), model(graph.view, graph.val.rows).detach().sigmoid()
    expected = log_loss(truth, chances, sample_weight=compute_sample_weight("balanced", truth))
    assert history.val_loss == pytest.approx([expected], rel=1e-5)


def test_fairrf_adds_the_weighted_covariances_to_the_cross_entropy():
    graph = on_cpu(small_dataset(nodes=600))
    chosen = settings("fairness=fairrf", "fairness.eta=2", "fairness.tau=0.35")
    method = build_method(graph, chosen, np.random.default_rng(0)).eval()
    block, labels = graph.x[graph.train.rows, :2].numpy(), graph.train.labels.numpy()
    chances = 1 / (1 + np.exp(block[:, 0]))
    entropy = -np.log(np.where(labels, chances, 1 - chances)).mean()
    covariances = np.cov((block / block.std(0)).T, chances, bias=True)[-1, :-1]
    expected = entropy + 2 * np.abs(covariances) @ graph.correlations[:2]
    assert method.loss(torch.tensor(-block[:, 0]), graph.train).item() == pytest.approx(
        expected, 1e-5
    )


def test_fairrf_loosens_the_predictions_from_the_proxies():
    graph = on_cpu(load())
    correlations = []
    for eta in (0, 3):
        chosen = settings("fairness=fairrf", f"fairness.eta={eta}", "fairness.beta=inf")
        scores = fit(graph, chosen, 0).model(graph.view).detach()
        correlations.append(abs(np.corrcoef(scores, graph.x[:, 8:10].sum(1))[0, 1]))
    assert correlations[1] < correlations[0] / 2
