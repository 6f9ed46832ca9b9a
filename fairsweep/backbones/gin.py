"""The graph isomorphism network (Xu et al., 2019)."""

from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Width, linear
from fairsweep.graph.view import View, select


class GIN(Backbone):
    """One layer whose MLP is linear, ReLU, batch norm, linear."""

    capturable, needs, reach = True, "sums", 1

    def __init__(self, features: int, *, width: Width) -> None:
        super().__init__(width)
        self.first, self.second = linear(features, width), linear(width, width)
        self.between = nn.Sequential(nn.ReLU(inplace=True), nn.BatchNorm1d(width))

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        early, late = (None, rows) if self.training else (rows, None)  # batch norm needs all rows
        total = view.convolve("sum_and_own", self.first.weight, self.first.bias, early)
        return self.second(select(self.between(total), late))
