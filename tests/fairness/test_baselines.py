import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from fairsweep.fairness.adam import Adam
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


def test_fairrf_adds_the_weighted_covariances_to_the_cross_entropy():
    graph = on_cpu(small_dataset(nodes=600))
    chosen = settings("fairness=fairrf", "fairness.eta=2", "fairness.tau=0.35")
    method = build_method(graph, chosen, np.random.default_rng(0)).eval()
    block, labels = graph.x[graph.val.rows, :2].numpy(), graph.val.labels.numpy()
    chances = 1 / (1 + np.exp(block[:, 0]))
    entropy = -np.log(np.where(labels, chances, 1 - chances)).mean()
    covariances = np.cov((block / block.std(0)).T, chances, bias=True)[-1, :-1]
    expected = entropy + 2 * np.abs(covariances) @ graph.correlations[:2]
    assert method.loss(torch.tensor(-block[:, 0]), graph.val).item() == pytest.approx(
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
