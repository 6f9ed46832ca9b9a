"""Accuracy and fairness metrics of one split, in percent. An undefined metric is None."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

Metrics = dict[str, float | None]


def measure(nodes: pd.DataFrame) -> Metrics:
    """The metrics of the rows of a predictions table that belong to one seed and one split."""
    labels, decisions = nodes["label"].to_numpy(bool), nodes["decision"].to_numpy(bool)
    scores, groups = nodes["score"].to_numpy(), pd.factorize(nodes["group"])[0]
    rationed = decisions_at_rate(scores, int(labels.sum()))
    recalls = [_mean(decisions[labels]), _mean(~decisions[~labels])]
    hits, claims = (labels & decisions).sum(), labels.sum() + decisions.sum()
    shares: dict[str, float] = {
        "auc": auc(labels, scores),
        "accuracy": _mean(labels == decisions),
        "balanced_accuracy": sum(recalls) / 2,
        "f1": 2 * hits / claims if claims else np.nan,
        "positive_rate": _mean(decisions),
        "delta_sp": gap(decisions, groups),
        "delta_eo": gap(decisions[labels], groups[labels]),
        "delta_precision": gap(labels[decisions], groups[decisions]),
        "delta_sp_at_base_rate": gap(rationed, groups),
        "delta_eo_at_base_rate": gap(rationed[labels], groups[labels]),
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
    """Whether some decision goes to fewer than a quarter as many nodes as carry that label."""
    return any(
        4 * (nodes["decision"] == value).sum() < (nodes["label"] == value).sum() for value in (0, 1)
    )


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    positives = int(labels.sum())
    if positives in (0, len(labels)):
        return np.nan
    ranks = pd.Series(scores).rank().to_numpy()
    return (ranks[labels].mean() - (positives + 1) / 2) / (len(labels) - positives)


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
