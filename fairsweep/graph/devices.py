"""Where a GPU needs other kernels than a CPU, and random numbers that suit each."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

ACCELERATORS = {"cuda"}


def is_accelerator(device: torch.device) -> bool:
    """On one, an epoch keeps its shapes whatever it draws, and leaves the host out."""
    return device.type in ACCELERATORS


@dataclass(frozen=True)
class Draws:
    """Numbers in double precision: from `rng` on a CPU, and from torch's generator on a GPU."""

    rng: np.random.Generator
    device: torch.device

    def uniform(self, *shape: int) -> Tensor:
        """Below one, so that a multiple rounds down to an index."""
        if is_accelerator(self.device):
            return torch.rand(shape, dtype=torch.float64, device=self.device)
        return torch.from_numpy(self.rng.random(shape))

    def normal(self, *shape: int) -> Tensor:
        if is_accelerator(self.device):
            return torch.randn(shape, dtype=torch.float64, device=self.device)
        return torch.from_numpy(self.rng.standard_normal(shape))

    def below(self, limits: Tensor | int, count: int) -> Tensor:
        """Whole numbers from zero up to, and without, their limits."""
        return (self.uniform(count) * limits).long()
