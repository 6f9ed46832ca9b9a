"""The columns that stand in for the sensitive attribute, and FairRF's weights on them."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from fairsweep.graph.graph import Graph, Part

Beta = Annotated[float, Field(gt=0)]  # infinity gives equal weights


class RelatedColumns:
    """Columns whose rank correlation with the sensitive attribute is at least `tau`."""

    def __init__(self, graph: Graph, tau: float, beta: float) -> None:
        self.beta = beta
        self.columns = np.flatnonzero(graph.correlations >= tau)
        self.weights = graph.structure.tensor(graph.correlations[self.columns])
        self._covariances = {
            part: _covariance_map(graph.x[:, self.columns][part.rows])
            for part in (graph.train, graph.val)
        }

    def __len__(self) -> int:
        return len(self.columns)

    def dependence(self, outcomes: Tensor, part: Part) -> Tensor:
        """|Covariance| of each standardised column with `outcomes`, over the nodes of `part`.

        With an outcome per class it is half of their sum, which for two is that of either.
        """
        sizes = (self._covariances[part] @ outcomes).abs()
        return sizes.sum(1) / 2 if outcomes.ndim == 2 else sizes

    def reweigh(self, dependence: Tensor) -> None:
        """Minimise Σ λ R + β ‖λ‖² over the probability simplex."""
        scaled = dependence.detach().double() / (2 * self.beta)
        self.weights.copy_(project_to_simplex(scaled.min() - scaled))


def _covariance_map(block: Tensor) -> Tensor:
    centred = block.double() - block.double().mean(0)
    spread = centred.square().mean(0).sqrt().clamp(min=1e-12)
    return (centred / spread / len(block)).T.to(block.dtype).contiguous()


def project_to_simplex(point: Tensor) -> Tensor:
    """The nearest vector that is non-negative and sums to one."""
    counts = torch.arange(1, len(point) + 1, device=point.device)
    levels = (point.sort(descending=True).values.cumsum(0) - 1) / counts
    return (point - levels.max()).relu()
