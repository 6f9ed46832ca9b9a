"""InFoRM (Kang et al., 2020), in the form that changes the model."""

import numpy as np
import torch
from torch import Tensor

from fairsweep.data.similar import Similar
from fairsweep.fairness.individual.base import IndividualMethod, Penalty
from fairsweep.graph.graph import Graph
from fairsweep.graph.pattern import Pattern, weighted_product


class Differences:
    """For each person i, Σ_j S_ij (z_i - z_j)², by one sparse product."""

    def __init__(self, graph: Graph, similar: Similar) -> None:
        pairs = similar.pairs
        offsets, sources = pairs.indptr.astype(np.int32), pairs.indices.astype(np.int32)
        self.pattern = Pattern(offsets, sources, len(similar.rows), graph.device)
        self.weights, self.totals = graph.tensor(pairs.data), graph.tensor(pairs.sum(1))

    def __call__(self, scores: Tensor) -> Tensor:
        """Of each row of `scores` on its own."""
        z = scores - scores.detach().mean(1, keepdim=True)  # or squares would drown the differences
        sums = weighted_product(self.pattern, self.weights, torch.cat([z, z * z]).T)
        first, second = sums.T.contiguous().chunk(2)
        return (self.totals * z - 2 * first) * z + second


class InFoRM(IndividualMethod):
    """Cross-entropy + `weight` x tr(Z'LZ) / ΣS, so that one weight suits graphs of any size."""

    capturable = True

    def penalty(self, similar: Similar) -> Penalty:
        differences = Differences(self.graph, similar)
        factor = self.weight / (2 * float(similar.pairs.sum()))
        return lambda scores: factor * differences(scores[None]).sum()
