"""Graph layers on the shared sparse product. Each equals its PyTorch Geometric namesake."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.backbones.base import linear
from fairsweep.graph.edges import Norm
from fairsweep.graph.view import View, select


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
        return F.normalize(self.neighbours(view, rows) + self.own(view.features(rows)))


class AttentionLayer(nn.Module):
    """`GATConv` with one head."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = linear(inputs, outputs, bias=False)
        self.attention = nn.Parameter(nn.init.xavier_uniform_(torch.empty(2, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        structure = view.edges.structure
        x = self.linear(view.features())
        as_source, as_target = self.attention @ x.T
        scores = select(as_source, structure.rows.sources) + select(as_target, structure.targets)
        return select(view.edges.attend(x, F.leaky_relu(scores, 0.2)), rows) + self.bias
