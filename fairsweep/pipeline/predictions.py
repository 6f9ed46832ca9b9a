"""Score every node with a trained model."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd

from fairsweep.data.dataset import SPLITS, UNKNOWN, Dataset
from fairsweep.data.similar import ByFeatures, ByList, Similar
from fairsweep.evaluation.individual import parts
from fairsweep.evaluation.scored import INDIVIDUAL_COLUMNS
from fairsweep.evaluation.summary import MEASURED
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View
from fairsweep.learning import Scorer
from fairsweep.postprocess.calibration import AnyCalibration
from fairsweep.tasks.base import Task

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
    calibration: AnyCalibration,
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
            "label": task.shown(dataset.labels),
            "group": pd.Categorical.from_codes(dataset.groups, dataset.group_names),
            **task.columns(adjusted, calibration.probabilities(adjusted)),
            "cf": _changed_by_flipping(decide, scores, decisions, dataset, bool(offsets)),
            "consistency": _consistency(dataset, decisions),
            "has_attributes": dataset.observed,
            **_individual(dataset, adjusted),
        }
    )


def _changed_by_flipping(
    decide: Callable[[np.ndarray, np.ndarray], np.ndarray],
    scores: np.ndarray,
    decisions: np.ndarray,
    dataset: Dataset,
    has_offsets: bool,
) -> np.ndarray:
    """The group reaches a decision through the features, through the offsets, or not at all."""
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
    for near in _by_features(dataset):
        queries, neighbours = near.rows[near.people], near.rows[near.closest]
        consistency[queries] = 1 - (decisions[neighbours] != decisions[queries, None]).mean(1)
    return consistency


def _individual(dataset: Dataset, scores: np.ndarray) -> dict[str, np.ndarray]:
    """Each node's parts in the metrics of individual fairness, which need one score for each."""
    if scores.ndim > 1:
        return {}
    columns = {name: np.full(len(scores), np.nan, np.float32) for name in INDIVIDUAL_COLUMNS}
    for similar in _similar(dataset):
        for name, values in parts(similar, scores[similar.rows]).items():
            columns[name][similar.rows[similar.people]] = values
    return columns


@lru_cache(maxsize=1)
def _similar(dataset: Dataset) -> Sequence[Similar]:
    if dataset.similar_pairs is None:
        return _by_features(dataset)
    return [ByList(dataset.similar_pairs, dataset.rows(part)) for part in MEASURED]


@lru_cache(maxsize=1)
def _by_features(dataset: Dataset) -> list[ByFeatures]:
    """Nodes are compared within their split."""
    splits = (rows[dataset.observed[rows]] for rows in map(dataset.rows, MEASURED))
    return [ByFeatures(dataset.x, dataset.sensitive_columns, rows) for rows in splits]
