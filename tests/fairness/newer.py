"""What the tests of FairVGNN, FairSIN, FairGB and EDITS share."""

import numpy as np
import torch

from fairsweep.evaluation.metrics import measure
from fairsweep.training.fit import build_method, fit
from tests.graphs import load, on_cpu, predict, settings


def build(dataset, *words):
    torch.manual_seed(0)
    return build_method(on_cpu(dataset), settings(*words), np.random.default_rng(0))


def dense_adjacency(dataset):
    matrix = torch.zeros(len(dataset.ids), len(dataset.ids))
    matrix[dataset.adjacency.targets, dataset.adjacency.sources] = 1
    return matrix


def normalised(matrix):
    scale = matrix.sum(1).rsqrt()
    return scale[:, None] * matrix * scale


def descend(loss, *optimizers):
    for optimizer in optimizers:
        optimizer.zero_grad()
    loss.backward()
    for optimizer in optimizers:
        optimizer.step()


def assert_same_weights(ours, theirs):
    for mine, other in zip(ours, theirs, strict=True):
        torch.testing.assert_close(mine.state_dict(), other.state_dict(), rtol=1e-6, atol=1e-7)


def assert_fairer_than_plain(*words):
    """At the last epoch, so that the method earns it and not the selection rule."""
    dataset = load()
    graph, found = on_cpu(dataset), []
    for chosen in (("fairness=none", "fairness.lr=0.01", "trainer.epochs=50"), words):
        model = fit(graph, settings(*chosen, "trainer.selection=last"), 0).model
        nodes = predict(model, graph, dataset)
        found.append(measure(nodes[nodes["split"] == "val"]))
    plain, fair = found
    assert fair["delta_sp"] < plain["delta_sp"] / 2
    assert fair["auc"] > 68
    assert fair["balanced_accuracy"] > 60
    return model
