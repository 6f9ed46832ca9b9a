"""The rule by which FairGNN and FairAC were published."""

import numpy as np

from fairsweep.evaluation.metrics import auc, gap
from fairsweep.fairness.base import Method

LARGEST_GAPS = 200.0


class Fairest:
    """Scores an epoch by its validation ΔSP + ΔEO, if its accuracy and AUC exceed the floors.

    Any other epoch ranks behind those, by how far it falls short. All values are in percent.
    """

    def __init__(self, method: Method, min_accuracy: float, min_auc: float) -> None:
        self.method, self.floors = method, np.array([min_accuracy, min_auc])
        val = method.graph.val
        self.labels = val.labels.cpu().numpy() > 0
        self.groups = method.graph.groups[val.rows.cpu().numpy()]

    def __call__(self) -> float:
        graph, labels, groups = self.method.graph, self.labels, self.groups
        scores = self.method.model(graph.view, graph.val.rows).cpu().numpy()
        decisions = scores > 0
        reached = 100 * np.array([(decisions == labels).mean(), auc(labels, scores)])
        if not (reached > self.floors).all():
            return float(LARGEST_GAPS + 1 + np.maximum(self.floors - reached, 0).sum())
        gaps = [gap(decisions, groups), gap(decisions[labels], groups[labels])]
        return float(100 * np.nan_to_num(gaps, nan=1).sum())
