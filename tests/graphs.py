"""Small graphs and real settings for the tests of the training code."""

from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from fairsweep.components import check, factory
from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import Dataset
from fairsweep.data.download import DataFolder
from fairsweep.data.missing import spread_out
from fairsweep.graph.graph import Graph
from fairsweep.pipeline import predictions
from fairsweep.planning.plan import plan
from fairsweep.postprocess.calibration import Calibration
from fairsweep.predictors.network import Network
from fairsweep.predictors.saved import save_model

SECTIONS = ("task", "dataset", "augmenter", "backbone", "fairness", "postprocess", "trainer")


@cache
def settings(*overrides):
    """The checked sections of conf/, as the command line would compose them."""
    config = plan(overrides)[0].config
    return {section: check(section, config[section]) for section in SECTIONS}


@cache
def load(*overrides, folder=None):
    return factory(settings(*overrides)["dataset"])().load(DataFolder(folder))


def on_cpu(dataset):
    return Graph(dataset, torch.device("cpu"))


def score(model, graph):
    return predictions.score(Network(model, {}), graph)


def predict(model, graph, dataset):
    """The table of a model without post-processing."""
    return predictions.tabulate(graph.task, score(model, graph), dataset, None, Calibration())


def save_network(folder, model, chosen, dataset):
    save_model(folder, Network(model, chosen["backbone"]), chosen["task"], dataset)


def small_dataset(*, nodes=120, columns=6, groups=2, unknown=0, missing=0, seed=0):
    """Column j follows the group less as j grows. The last three nodes have no neighbours."""
    rng = np.random.default_rng(seed)
    group = rng.permutation(np.arange(nodes) % groups).astype(np.int16)
    x = rng.normal(size=(nodes, columns)) + np.outer(group, 2.0 ** (1 - np.arange(columns)))
    group[:unknown] = -1
    indicators = group[:, None] == np.arange(1, groups)
    observed = np.arange(nodes) < nodes - missing
    return Dataset(
        ids=np.arange(nodes),
        x=spread_out(np.column_stack([x, indicators]).astype(np.float32)[observed], observed),
        labels=(x[:, -1] + rng.normal(size=nodes) > 0).astype(np.int8),
        groups=group,
        split=rng.permutation(np.arange(nodes) % 3).astype(np.int8),
        adjacency=Adjacency.from_pairs(rng.integers(nodes - 3, size=(2, 4 * nodes)), nodes),
        feature_names=[f"x{j}" for j in range(columns + groups - 1)],
        group_names=[f"g={j}" for j in range(groups)],
        sensitive_columns=list(range(columns, columns + groups - 1)),
        missing=np.flatnonzero(~observed),
    )


def with_weights(dataset, draw=lambda rng, links: rng.lognormal(size=links)):
    pairs = np.stack([dataset.adjacency.sources, dataset.adjacency.targets])
    pairs = pairs[:, pairs[0] < pairs[1]]
    weights = draw(np.random.default_rng(0), pairs.shape[1])
    return replace(dataset, adjacency=Adjacency.from_pairs(pairs, len(dataset.ids), weights))


@contextmanager
def double_precision():
    """So that two ways to compute one thing can be told apart from rounding."""
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)
