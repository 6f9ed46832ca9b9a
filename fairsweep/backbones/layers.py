"""Graph layers on the shared sparse product. Each equals its PyTorch Geometric namesake."""

from typing import Any

import torch
from torch import Tensor, nn

from fairsweep.backbones.base import linear
from fairsweep.graph.attention import attend
from fairsweep.graph.dense import dense
from fairsweep.graph.edges import Norm
from fairsweep.graph.view import View


class Convolution(nn.Module):
    """P X W + b. With the symmetric norm this is `GCNConv`."""

    def __init__(self, inputs: int, outputs: int, norm: Norm = "symmetric") -> None:
        super().__init__()
        self.linear = linear(inputs, outputs)
        self.norm = norm

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return view.convolve(self.norm, self.linear.weight, self.linear.bias, rows)


class SageLayer(nn.Module):
    """`SAGEConv` with mean aggregation and L2-normalised output."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.neighbours = Convolution(inputs, outputs, "mean")
        self.own = linear(inputs, outputs, bias=False)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return _UnitRows.apply(self.neighbours(view, rows).add_(view.mapped(self.own.weight, rows)))


class _UnitRows(torch.autograd.Function):
    """`F.normalize`, in half the passes."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        scale = torch.linalg.vector_norm(x, dim=1, keepdim=True).clamp_(min=1e-12).reciprocal_()
        ctx.save_for_backward(out := x * scale, scale)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        out, scale = ctx.saved_tensors
        return grad.addcmul(out, (grad * out).sum(1, keepdim=True), value=-1).mul_(scale)


class AttentionLayer(nn.Module):
    """`GATConv` with one head."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = linear(inputs, outputs, bias=False)
        self.attention = nn.Parameter(nn.init.xavier_uniform_(torch.empty(2, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        weight = self.linear.weight
        if view.is_wide_for(len(weight)):
            x = view.mapped(weight)
            return attend(view.edges, x, self.attention @ x.T, rows) + self.bias
        x = view.features()  # an average commutes with the linear map, and these need no gradient
        average = attend(view.edges, x, self.attention @ weight @ x.T, rows)
        return dense(average, weight, self.bias)
