"""Whether a model gives nearly everyone the same decision, which closes every gap."""

from typing import Any

import numpy as np

from fairsweep.evaluation.scored import Scored


def starved(nodes: Scored) -> bool:
    """Whether the decisions are `one_sided` for any class."""
    return any(one_sided(side.labels, side.decisions, nodes.rate) for side in nodes.sides)


def one_sided(labels: np.ndarray, decisions: np.ndarray, rate: float | None = None) -> bool:
    """Whether some decision goes to fewer than a quarter as many nodes as carry that label.

    With a `rate`, it is a quarter as many as should get it.
    """
    expected = labels.sum() if rate is None else rate * len(labels)
    return bool(too_one_sided(expected, decisions.sum(), len(labels)))


def too_one_sided(positives: Any, approved: Any, nodes: int) -> Any:
    """The same from counts, which may be tensors."""
    return (4 * approved < positives) | (4 * (nodes - approved) < nodes - positives)
