"""How well the group can be recovered from a representation of the nodes."""

import warnings

import numpy as np

from fairsweep.evaluation.metrics import auc

MOST_NODES = 10_000
PROBES = ("Logistic regression", "Boosted trees")


def probe(vectors: np.ndarray, groups: np.ndarray) -> dict[str, float | None]:
    """Each probe's AUC in percent, where 50 is chance, by two-fold cross-validation.

    With more than two groups it is the mean of each group's against the rest. A group of one node
    is left out, as are nodes of unknown group; without two groups left, the AUC is None.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows = np.random.default_rng(0).permutation(np.flatnonzero(groups >= 0))[:MOST_NODES]
    rows = rows[np.bincount(groups[rows])[groups[rows]] > 1]
    present = np.unique(groups[rows])
    if len(present) < 2:
        return dict.fromkeys(PROBES)
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
        HistGradientBoostingClassifier(max_iter=50, max_depth=4, max_bins=32, random_state=0),
    )
    found: dict[str, float | None] = {}
    for name, model in zip(PROBES, models, strict=True):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            chances = cross_val_predict(
                model, vectors[rows], groups[rows], cv=2, method="predict_proba"
            )
        each = [auc(groups[rows] == group, chances[:, j]) for j, group in enumerate(present)]
        found[name] = 100 * float(np.mean(each))
    return found
