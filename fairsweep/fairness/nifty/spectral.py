"""Spectral normalisation (Miyato et al., 2018), with little overhead per call."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.linalg import vector_norm
from torch.nn.utils import parametrize

WARM_UP = 15  # power iterations before the first use
MATRIX = (-2, -1)


class SpectralNorm(nn.Module):
    """Divide a matrix, or each of a stack, by its largest singular value.

    Each training call refines that value by one power iteration.
    """

    left: Tensor  # the first left singular vector u, as a row
    direction: Tensor  # u v', whose inner product with the matrix is the singular value

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.register_buffer("left", torch.randn(weight.mT[..., :1, :].shape).to(weight))
        self.register_buffer("direction", torch.empty_like(weight))
        for _ in range(WARM_UP):
            self.iterate(weight.detach())

    def iterate(self, weight: Tensor) -> Tensor:
        times, kept = torch.mm if weight.dim() == 2 else torch.bmm, self.left
        right = times(kept, weight)
        right /= vector_norm(right, dim=-1, keepdim=True)
        left = times(right, weight.mT)
        left /= vector_norm(left, dim=-1, keepdim=True)
        direction = left.mT * right
        kept.copy_(left)
        self.direction.copy_(direction)
        return direction

    def forward(self, weight: Tensor) -> Tensor:
        direction = self.iterate(weight.detach()) if self.training else self.direction
        return weight / (weight * direction).sum(MATRIX, keepdim=True)


def normalise_linear_maps(network: nn.Module) -> None:
    for module in list(network.modules()):
        weight: Any = getattr(module, "weight", None)
        if isinstance(weight, nn.Parameter) and weight.dim() >= 2:
            norm = SpectralNorm(weight)
            parametrize.register_parametrization(module, "weight", norm, unsafe=True)
