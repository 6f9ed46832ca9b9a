"""What a metric is measured on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

# Of a predictions table, for the metrics that read them. One that a table lacks is NaN.
INDIVIDUAL_COLUMNS = ("individual_bias", "similar_weight", "ndcg", "ndcg_random")
NODE_COLUMNS = ("cf", "consistency", "probability", *INDIVIDUAL_COLUMNS)


@dataclass(frozen=True, eq=False)
class Scored:
    """One run's nodes in one split, with boolean labels and decisions."""

    labels: np.ndarray
    scores: np.ndarray
    groups: np.ndarray  # numbers, and -1 where unknown
    decisions: np.ndarray
    parts: Mapping[str, np.ndarray] = field(default_factory=dict, kw_only=True)  # NODE_COLUMNS
    rate: float | None = field(default=None, kw_only=True)  # the share to approve, if that is set

    def only(self, rows: np.ndarray) -> "Scored":
        columns = (self.labels, self.scores, self.groups, self.decisions)
        parts = {name: column[rows] for name, column in self.parts.items()}
        return Scored(*(column[rows] for column in columns), parts=parts)

    @cached_property
    def levels(self) -> np.ndarray:
        """Each score's position among the distinct ones."""
        return np.unique(self.scores, return_inverse=True)[1]

    @cached_property
    def at_base_rate(self) -> "Scored":
        """With the decisions that approve as many nodes as are positive."""
        decisions = decisions_at_rate(self.scores, int(self.labels.sum()))
        return Scored(self.labels, self.scores, self.groups, decisions, parts=self.parts)


def read_scored(nodes: pd.DataFrame, groups: np.ndarray) -> Scored:
    """From rows of a predictions table, and the numbers of their groups."""
    labels, decisions = nodes["label"].to_numpy(bool), nodes["decision"].to_numpy(bool)
    columns = nodes.reindex(columns=NODE_COLUMNS)
    parts = {name: columns[name].to_numpy(float, na_value=np.nan) for name in NODE_COLUMNS}
    return Scored(labels, nodes["score"].to_numpy(float), groups, decisions, parts=parts)


def decisions_at_rate(scores: np.ndarray, approvals: int) -> np.ndarray:
    """Approve the `approvals` highest scores. Scores tied at the threshold share what is left."""
    if approvals == 0:
        return np.zeros(len(scores))
    threshold = np.partition(scores, -approvals)[-approvals]
    above, tied = scores > threshold, scores == threshold
    return above + tied * (approvals - above.sum()) / tied.sum()
