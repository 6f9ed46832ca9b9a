"""Score every node with a trained model."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd
import torch

from fairsweep.data.dataset import SPLITS, UNKNOWN, Dataset
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View
from fairsweep.learning import Scorer
from fairsweep.postprocess.calibration import Calibration
from fairsweep.tasks.base import Task

NEIGHBOURS = 5
MAX_DISTANCES = 10**8  # per split; beyond that, consistency is measured on evenly spaced nodes
MIN_QUERIES = 1000

OffsetsFor = Callable[[np.ndarray], np.ndarray]  # from a group for each node, the offset of each


def score(predictor: Scorer, graph: Graph) -> np.ndarray:
    """Row k: the scores, had each node been k groups on. One row if the group is no feature."""
    steps = range(1, graph.group_count if graph.sensitive_columns else 1)
    views = chain([graph.view], (View(graph.moved(k), graph.view.edges) for k in steps))
    return np.stack([predictor.score(view) for view in views])


def tabulate(
    task: Task,
    scores: np.ndarray,
    dataset: Dataset,
    offsets: OffsetsFor | None,
    calibration: Calibration,
) -> pd.DataFrame:
    """One row per node. `cf` and `consistency` hold each node's part in those two metrics."""

    def final(raw: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return calibration.centred(raw + offsets(groups) if offsets else raw)

    def decide(raw: np.ndarray, groups: np.ndarray) -> np.ndarray:
        return task.decisions(final(raw, groups))

    adjusted = final(scores[0], dataset.groups)
    decisions = task.decisions(adjusted)
    return pd.DataFrame(
        {
            "node": dataset.ids,
            "split": pd.Categorical.from_codes(dataset.split, SPLITS),
            "label": pd.arrays.IntegerArray(dataset.labels, dataset.labels == UNKNOWN),
            "group": pd.Categorical.from_codes(dataset.groups, dataset.group_names),
            "score": adjusted,
            "probability": calibration.probabilities(adjusted),
            "decision": decisions.astype(np.int8),
            "cf": _changed_by_flipping(decide, scores, dataset, bool(offsets)),
            "consistency": _consistency(dataset, decisions),
            "has_attributes": dataset.observed,
        }
    )


def _changed_by_flipping(
    decide: Callable[[np.ndarray, np.ndarray], np.ndarray],
    scores: np.ndarray,
    dataset: Dataset,
    has_offsets: bool,
) -> np.ndarray:
    """The group reaches a decision through the features, through the offsets, or not at all."""
    decisions = decide(scores[0], dataset.groups)
    if not (dataset.sensitive_columns or has_offsets):
        return np.full(len(decisions), np.nan)
    count, changes = len(dataset.group_names), np.zeros(len(decisions))
    for steps in range(1, count):
        moved = scores[steps if dataset.sensitive_columns else 0]
        changes += decide(moved, (dataset.groups + steps) % count) != decisions
    flipped = (dataset.groups != UNKNOWN) & (dataset.observed | has_offsets)
    return np.where(flipped, changes / (count - 1), np.nan)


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
        # Small results kept between the large blocks of distances would fragment the heap.
        nearest = torch.empty(count, NEIGHBOURS, dtype=torch.long)
        for chunk, out in zip(queries.split(32), nearest.split(32), strict=True):
            distances = torch.addmm(lengths, points[chunk], points.T, alpha=-2)
            distances[torch.arange(len(chunk)), chunk] = torch.inf
            out.copy_(distances.topk(NEIGHBOURS, largest=False).indices)
        found.append((rows[queries.numpy()], rows[nearest.numpy()]))
    return found
