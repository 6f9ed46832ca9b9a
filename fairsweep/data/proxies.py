"""How closely each feature follows the sensitive attribute."""

import numpy as np
import pandas as pd


def sensitive_correlations(
    x: np.ndarray, groups: np.ndarray, sensitive_columns: list[int]
) -> np.ndarray:
    """Each column's largest absolute Spearman correlation with any group's indicator.

    Nodes of unknown group are left out. Constant and sensitive columns get NaN.
    """
    known = groups >= 0
    members = groups[known]
    sizes = np.bincount(members)
    present = (sizes > 0) & (sizes < len(members))
    spread = np.sqrt(sizes * (1 - sizes / len(members)))[present]
    correlations = np.full(x.shape[1], np.nan)
    for column in set(range(x.shape[1])) - set(sensitive_columns):
        ranks = pd.Series(x[known, column]).rank().to_numpy() - (len(members) + 1) / 2
        if ranks.any() and present.any():
            totals = np.bincount(members, weights=ranks)[present]
            correlations[column] = np.abs(totals / spread).max() / np.linalg.norm(ranks)
    return correlations
