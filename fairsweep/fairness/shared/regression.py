"""The squared error of a narrow network that maps wide features to wide targets."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.graph.dense import Constant
from fairsweep.graph.devices import is_accelerator
from fairsweep.graph.view import WIDE


def is_bottleneck(x: Tensor, width: int) -> bool:
    """Whether it pays to keep to the hidden units, and form nothing as large as `x`."""
    return x.size(1) > WIDE * width and not is_accelerator(x.device)


def linear_layers(network: nn.Sequential) -> list[nn.Linear]:
    return [layer for layer in network if isinstance(layer, nn.Linear)]


def squared_error(estimator: nn.Sequential, x: Tensor, means: Tensor) -> Callable[[], Tensor]:
    """Gives the present mean squared error, up to a constant, of three layers with ReLU between.

    With hidden units H and a last layer W, |WH - T|² = <W'W, HH'> - 2 <W'T, H> + |T|².
    """
    first, second, last = linear_layers(estimator)
    if not (len(x) and is_bottleneck(x, first.out_features)):
        return lambda: F.mse_loss(estimator(x), means)
    centre = means.mean(0)
    inputs, targets = Constant(x), Constant(means - centre)

    def error() -> Tensor:
        hidden = inputs.mapped(first.weight).add_(first.bias[:, None]).relu_()
        hidden = torch.addmm(second.bias[:, None], second.weight, hidden).relu_()
        return _Residual.apply(hidden, last.weight, last.bias - centre, targets)

    return error


class _Residual(torch.autograd.Function):
    """The mean of (WH + b - T)² - T², for targets T whose mean over the nodes is zero."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, targets: Constant) -> Any:
        pulled, nodes = targets.mapped(weight.T), hidden.size(1)
        totals = hidden.sum(1)
        of_weight = torch.addr(weight @ (hidden @ hidden.T), bias, totals)
        of_bias = torch.addmv(bias, weight, totals, beta=nodes)
        squares = (weight * of_weight).sum() + bias @ of_bias
        ctx.save_for_backward(hidden, weight, bias, pulled, of_weight, of_bias)
        ctx.targets = targets
        return (squares - 2 * (pulled.flatten() @ hidden.flatten())) / (nodes * len(weight))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        hidden, weight, bias, pulled, of_weight, of_bias = ctx.saved_tensors
        scale = 2 * float(grad) / (hidden.size(1) * len(weight))
        of_hidden = pulled.sub_((bias @ weight)[:, None])
        of_hidden.addmm_(weight.T @ weight, hidden, beta=-scale, alpha=scale)
        return of_hidden, scale * (of_weight - ctx.targets.summed(hidden).T), scale * of_bias, None
