"""The graph attention network (Veličković et al., 2018)."""

from torch import Tensor

from fairsweep.backbones.base import Backbone, Width
from fairsweep.backbones.layers import AttentionLayer
from fairsweep.graph.view import View


class GAT(Backbone):
    """One layer with one head, and no activation."""

    capturable, reads_weights, reach = True, True, 1

    def __init__(self, features: int, *, width: Width) -> None:
        super().__init__(width)
        self.layer = AttentionLayer(features, width)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.layer(view, rows)
