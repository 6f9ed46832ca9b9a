"""From a predictor's scores to the decisions and probabilities that people get."""

from typing import Any, Self

import numpy as np
from pydantic import BaseModel, FiniteFloat
from scipy.special import expit, log_softmax, logit, softmax

from fairsweep.evaluation.ranking import threshold_at
from fairsweep.tasks.base import Task

FLATTEST = 1e-3  # per standard deviation of the scores, so that probabilities keep their order


class Calibration(BaseModel):
    """As it stands, it changes no score and reads each as a logit."""

    rate: float | None = None  # the share of validation nodes that lie above the threshold
    threshold: FiniteFloat = 0.0
    slope: FiniteFloat = 1.0
    intercept: FiniteFloat = 0.0

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, rate: float | None) -> Self:
        threshold = threshold_at(scores, rate) if rate else 0.0
        slope, intercept = _platt(scores.astype(float) - threshold, labels)
        return cls(rate=rate, threshold=threshold, slope=slope, intercept=intercept)

    def centred(self, scores: np.ndarray) -> np.ndarray:
        """So that a score above zero is a positive decision."""
        return scores - scores.dtype.type(self.threshold)

    def probabilities(self, centred: np.ndarray) -> np.ndarray:
        return expit(self.slope * centred.astype(float) + self.intercept).astype(centred.dtype)


class ClassCalibration(BaseModel):
    """The same for a logit per class: a softmax with one slope, and an intercept for each."""

    slope: FiniteFloat = 1.0
    intercepts: list[FiniteFloat] = [0.0]

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, rate: None) -> Self:
        """Each class's mean probability on these nodes is then its share of them."""
        from scipy.optimize import minimize

        members = labels == np.arange(scores.shape[1])[:, None]
        shares = members.mean(1, keepdims=True)
        targets = (members * len(labels) + shares) / (len(labels) + 1)  # as in `_platt`
        inputs = cls().centred(scores.astype(float)).T
        centres = inputs.mean(1, keepdims=True)
        spread = (inputs - centres).std() or 1.0
        inputs = np.ascontiguousarray(inputs - centres) / spread

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(weights[0] * inputs + weights[1:, None], axis=0)
            errors = (np.exp(logs) - targets) / len(labels)
            gradient = np.append((errors * inputs).sum(), errors.sum(1))
            return -(targets * logs).sum() / len(labels), gradient

        start = np.append(1.0, np.log(shares.clip(min=1e-6)))
        bounds = [(FLATTEST, None)] + [(None, None)] * len(shares)
        found = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
        slope = found[0] / spread
        return cls(slope=slope, intercepts=(found[1:] - slope * centres[:, 0]).tolist())

    def centred(self, scores: np.ndarray) -> np.ndarray:
        """So that a class's score is its lead over the average class."""
        return scores - scores.mean(-1, keepdims=True)

    def probabilities(self, centred: np.ndarray) -> np.ndarray:
        logits = self.slope * centred.astype(float) + self.intercepts
        return softmax(logits, axis=-1).astype(centred.dtype)


AnyCalibration = Calibration | ClassCalibration


def calibration_for(task: Task) -> Any:
    return ClassCalibration if task.has_classes else Calibration


def _platt(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """A logistic curve (Platt, 1999) whose mean on these nodes is their share of positives."""
    from scipy.optimize import minimize

    share = labels.mean()
    # One imagined node with the mean label keeps the slope finite where the labels separate.
    targets = (labels * len(labels) + share) / (len(labels) + 1)
    centre, spread = np.median(scores), scores.std() or 1.0
    inputs = np.stack([(scores - centre) / spread, np.ones(len(scores))])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = weights @ inputs
        entropy = np.logaddexp(0, logits) - targets * logits
        return entropy.mean(), inputs @ (expit(logits) - targets) / len(scores)

    start, bounds = [1.0, logit(np.clip(share, 1e-6, 1 - 1e-6))], [(FLATTEST, None), (None, None)]
    slope, intercept = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
    return float(slope / spread), float(intercept - slope * centre / spread)
