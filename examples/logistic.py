"""A learner from outside the package, with no network and no epochs: `fairness=logistic`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from fairsweep.components import Positive
from fairsweep.graph.graph import Graph
from fairsweep.graph.view import View
from fairsweep.learning import Learner, Predictor, Stored


def inputs(view: View) -> np.ndarray:
    """Each node's features, beside the mean of its neighbourhood's."""
    x = view.features()
    return torch.cat([x, view.edges.propagate(x, "mean")], 1).cpu().numpy()


@dataclass
class Coefficients(Predictor):
    weights: list[float]
    bias: float

    def score(self, view: View) -> np.ndarray:
        return inputs(view) @ self.weights + self.bias

    def save(self, folder: Path, ids: np.ndarray) -> dict[str, Any]:
        return {"weights": self.weights, "bias": self.bias}

    @classmethod
    def load(cls, stored: Stored) -> Self:
        return cls(stored.described["weights"], stored.described["bias"])


@dataclass(kw_only=True)
class Logistic(Learner):
    ridge: Positive

    def fit(self, graph: Graph, seed: int) -> Predictor:
        rows, labels = graph.train.rows.cpu().numpy(), graph.train.labels.cpu().numpy()
        regression = LogisticRegression(C=1 / self.ridge).fit(inputs(graph.view)[rows], labels)
        return Coefficients(regression.coef_[0].tolist(), float(regression.intercept_[0]))
