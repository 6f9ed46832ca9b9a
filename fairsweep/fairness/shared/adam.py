"""Torch's fused Adam kernel without `torch.optim.Optimizer` around it.

That class takes a second to import its compiler hooks, and longer per step than a small model does.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        self.lr, self.weight_decay = lr, weight_decay
        self._states = [
            (p, torch.zeros_like(p), torch.zeros_like(p), p.new_zeros((), dtype=torch.float32))
            for p in parameters
        ]

    def zero_grad(self) -> None:
        for parameter, *_ in self._states:
            parameter.grad = None

    def descend(self, loss: Tensor) -> Tensor:
        """One whole step on `loss`, whose value is returned."""
        self.zero_grad()
        loss.backward()
        self.step()
        return loss.detach()

    @torch.no_grad()
    def step(self) -> None:
        """Update the parameters that have a gradient."""
        active = [(p, p.grad, *state) for p, *state in self._states if p.grad is not None]
        if not active:
            return
        parameters, gradients, means, squares, steps = map(list, zip(*active, strict=True))
        adam(
            *(parameters, gradients, means, squares, [], steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.lr,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
