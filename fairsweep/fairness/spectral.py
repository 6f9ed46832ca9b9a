"""Spectral normalisation (Miyato et al., 2018), with little overhead per call."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

WARM_UP = 15  # power iterations before the first use


class SpectralNorm(nn.Module):
    """Divide a weight by its largest singular value, refined by one iteration per training call."""

    left: Tensor
    right: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.register_buffer("left", torch.randn(weight.size(0)).to(weight))
        self.register_buffer("right", weight.new_empty(weight.size(1)))
        for _ in range(WARM_UP):
            self._iterate(weight.detach())

    def _iterate(self, weight: Tensor) -> None:
        left, right = self.left, self.right
        torch.mv(weight.T, left, out=right).div_(torch.linalg.vector_norm(right))
        torch.mv(weight, right, out=left).div_(torch.linalg.vector_norm(left))

    def forward(self, weight: Tensor) -> Tensor:
        if self.training:
            self._iterate(weight.detach())
        return weight / torch.dot(self.left.clone(), torch.mv(weight, self.right.clone()))


def normalise_linear_maps(network: nn.Module) -> None:
    for module in list(network.modules()):
        weight: Any = getattr(module, "weight", None)
        if isinstance(weight, nn.Parameter) and weight.dim() == 2:
            parametrize.register_parametrization(module, "weight", SpectralNorm(weight))
