"""Accuracy and fairness metrics of one split, in percent. An undefined metric is None."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

Metrics = dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Scored:
    """Nodes with boolean labels and decisions, and group numbers. Metrics are shares, or NaN."""

    labels: np.ndarray
    scores: np.ndarray
    groups: np.ndarray
    decisions: np.ndarray

    @property
    def rationed(self) -> np.ndarray:
        """The decisions that approve as many nodes as are positive."""
        return decisions_at_rate(self.scores, int(self.labels.sum()))

    @property
    def auc(self) -> float:
        return auc(self.labels, self.scores)

    @property
    def accuracy(self) -> float:
        return _mean(self.labels == self.decisions)

    @property
    def balanced_accuracy(self) -> float:
        return (_mean(self.decisions[self.labels]) + _mean(~self.decisions[~self.labels])) / 2

    @property
    def f1(self) -> float:
        claims = self.labels.sum() + self.decisions.sum()
        return 2 * (self.labels & self.decisions).sum() / claims if claims else np.nan

    @property
    def collapsed(self) -> bool:
        return one_sided(self.labels, self.decisions)

    def gaps(self, decisions: np.ndarray) -> tuple[float, float]:
        """ΔSP and ΔEO."""
        return gap(decisions, self.groups), gap(decisions[self.labels], self.groups[self.labels])


def measure(nodes: pd.DataFrame) -> Metrics:
    """The metrics of the rows of a predictions table that belong to one seed and one split."""
    labels, decisions = nodes["label"].to_numpy(bool), nodes["decision"].to_numpy(bool)
    groups = pd.factorize(nodes["group"])[0]
    scored = Scored(labels, nodes["score"].to_numpy(), groups, decisions)
    (sp, eo), (rationed_sp, rationed_eo) = scored.gaps(decisions), scored.gaps(scored.rationed)
    shares: dict[str, float] = {
        "auc": scored.auc,
        "accuracy": scored.accuracy,
        "balanced_accuracy": scored.balanced_accuracy,
        "f1": scored.f1,
        "positive_rate": _mean(decisions),
        "delta_sp": sp,
        "delta_eo": eo,
        "delta_precision": gap(labels[decisions], groups[decisions]),
        "delta_sp_at_base_rate": rationed_sp,
        "delta_eo_at_base_rate": rationed_eo,
        "cf": _mean(nodes["cf"].dropna().to_numpy()),
        "consistency": _mean(nodes["consistency"].dropna().to_numpy()),
    }
    return _percent(shares)


def measure_groups(nodes: pd.DataFrame) -> dict[str, Metrics]:
    """Each group's size and rates, from which the gaps follow."""
    measured = {}
    for name, group in nodes.groupby("group", observed=True):
        labels, decisions = group["label"].to_numpy(bool), group["decision"].to_numpy(bool)
        shares = {
            "base_rate": _mean(labels),
            "positive_rate": _mean(decisions),
            "true_positive_rate": _mean(decisions[labels]),
            "false_positive_rate": _mean(decisions[~labels]),
            "precision": _mean(labels[decisions]),
            "accuracy": _mean(labels == decisions),
            "auc": auc(labels, group["score"].to_numpy()),
        }
        counts = {"nodes": len(group), "positives": int(labels.sum())}
        measured[str(name)] = {**counts, **_percent(shares)}
    return measured


def collapsed(nodes: pd.DataFrame) -> bool:
    return one_sided(nodes["label"].to_numpy(bool), nodes["decision"].to_numpy(bool))


def one_sided(labels: np.ndarray, decisions: np.ndarray) -> bool:
    """Whether some decision goes to fewer than a quarter as many nodes as carry that label."""
    return bool(too_one_sided(labels.sum(), decisions.sum(), len(labels)))


def too_one_sided(positives: Any, approved: Any, nodes: int) -> Any:
    """The same from counts, which may be tensors."""
    return (4 * approved < positives) | (4 * (nodes - approved) < nodes - positives)


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    positives, negatives = np.sort(scores[labels]), np.sort(scores[~labels])
    if not (len(positives) and len(negatives)):
        return np.nan
    below, not_above = negatives.searchsorted(positives), negatives.searchsorted(positives, "right")
    return (below.sum() + not_above.sum()) / (2 * len(positives) * len(negatives))


def gap(values: np.ndarray, groups: np.ndarray) -> float:
    """The largest group mean minus the smallest. Nodes of unknown group (-1) are left out."""
    known = groups >= 0
    sizes = np.bincount(groups[known])
    means = np.bincount(groups[known], weights=values[known])[sizes > 0] / sizes[sizes > 0]
    return np.ptp(means) if len(means) > 1 else np.nan


def decisions_at_rate(scores: np.ndarray, approvals: int) -> np.ndarray:
    """Approve the `approvals` highest scores. Scores tied at the threshold share what is left."""
    if approvals == 0:
        return np.zeros(len(scores))
    threshold = np.partition(scores, -approvals)[-approvals]
    above, tied = scores > threshold, scores == threshold
    return above + tied * (approvals - above.sum()) / tied.sum()


def mean_and_std(values: Iterable[float | None]) -> Metrics:
    """Over seeds. A metric that is undefined for one seed has no mean; one seed has no spread."""
    numbers = np.array(list(values), dtype=float)
    if np.isnan(numbers).any():
        return {"mean": None, "std": None}
    spread = float(numbers.std(ddof=1)) if len(numbers) > 1 else None
    return {"mean": float(numbers.mean()), "std": spread}


def _mean(values: np.ndarray) -> float:
    return float(values.mean(dtype=float)) if len(values) else np.nan


def _percent(shares: dict[str, float]) -> Metrics:
    return {name: None if np.isnan(share) else 100 * float(share) for name, share in shares.items()}
