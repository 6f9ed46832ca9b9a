"""Score every node with a trained model."""

from functools import lru_cache

import numpy as np
import pandas as pd
import torch

from fairsweep.backbones.base import Model
from fairsweep.data.dataset import SPLITS, UNKNOWN, Dataset
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View

NEIGHBOURS = 5
MAX_DISTANCES = 10**8  # per split; beyond that, consistency is measured on evenly spaced nodes
MIN_QUERIES = 1000


@torch.no_grad()
def predict(model: Model, graph: Graph, dataset: Dataset) -> pd.DataFrame:
    """One row per node. `cf` and `consistency` hold each node's part in those two metrics."""
    scores = model(graph.view).cpu().numpy()
    decisions = scores > 0
    return pd.DataFrame(
        {
            "node": dataset.ids,
            "split": pd.Categorical.from_codes(dataset.split, SPLITS),
            "label": pd.arrays.IntegerArray(dataset.labels, dataset.labels == UNKNOWN),
            "group": pd.Categorical.from_codes(dataset.groups, dataset.group_names),
            "score": scores,
            "decision": decisions.astype(np.int8),
            "cf": _changed_by_flipping(model, graph, decisions),
            "consistency": _consistency(dataset, decisions),
            "has_attributes": dataset.observed,
        }
    )


def _changed_by_flipping(model: Model, graph: Graph, decisions: np.ndarray) -> np.ndarray:
    if not graph.sensitive_columns:
        return np.full(len(decisions), np.nan)
    views = (View(graph.moved(steps), graph.view.edges) for steps in range(1, graph.group_count))
    changed = np.mean([(model(view) > 0).cpu().numpy() != decisions for view in views], axis=0)
    return np.where((graph.groups != UNKNOWN) & graph.observed, changed, np.nan)  # those flipped


def _consistency(dataset: Dataset, decisions: np.ndarray) -> np.ndarray:
    consistency = np.full(len(decisions), np.nan)
    for queries, neighbours in _nearest_neighbours(dataset):
        consistency[queries] = 1 - np.abs(decisions[queries] - decisions[neighbours].mean(1))
    return consistency


@lru_cache(maxsize=1)
def _nearest_neighbours(dataset: Dataset) -> list[tuple[np.ndarray, np.ndarray]]:
    """Nodes and their nearest others in the same split, by the non-sensitive features."""
    found = []
    for part in ("val", "test"):
        rows = dataset.rows(part)
        rows = rows[dataset.observed[rows]]
        if len(rows) <= NEIGHBOURS:
            continue
        points = torch.as_tensor(np.delete(dataset.x[rows], dataset.sensitive_columns, 1)).double()
        lengths = points.square().sum(1)
        count = min(len(rows), max(MIN_QUERIES, MAX_DISTANCES // len(rows)))
        queries = torch.arange(count) * len(rows) // count
        nearest = []
        for chunk in queries.split(32):
            distances = torch.addmm(lengths, points[chunk], points.T, alpha=-2)
            distances[torch.arange(len(chunk)), chunk] = torch.inf
            nearest.append(distances.topk(NEIGHBOURS, largest=False).indices)
        found.append((rows[queries.numpy()], rows[torch.cat(nearest).numpy()]))
    return found
