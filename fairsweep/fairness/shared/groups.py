"""Networks that guess a node's group, from a limited number of nodes whose group is known."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.errors import UserError
from fairsweep.graph.graph import Graph, Part


def disclosed(graph: Graph, budget: int | None, rng: np.random.Generator) -> Part:
    known = graph.disclose(budget, rng)
    if not len(known.rows):
        raise UserError("this method needs the group of a node outside validation and test")
    return known


def log_chances(scores: Tensor) -> Tensor:
    """From one logit per group but the first, so that two groups need one, as published.

    Groups come first in the result, which torch reduces much faster than a short last axis.
    """
    return F.pad(scores.T, (0, 0, 1, 0)).log_softmax(0)


def group_entropy(scores: Tensor, groups: Tensor) -> Tensor:
    """A mask picks each node's group, since a GPU sorts to repeat the gradient of a gather."""
    own = groups == torch.arange(1 + scores.size(1), device=groups.device)[:, None]
    return -(log_chances(scores) * own).sum(0).mean()
