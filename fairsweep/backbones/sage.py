"""GraphSAGE (Hamilton, Ying and Leskovec, 2017)."""

from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Dropout, Width
from fairsweep.backbones.dropout import QuickDropout
from fairsweep.backbones.layers import SageLayer
from fairsweep.graph.view import View


class Sage(Backbone):
    """Two mean layers, with ReLU, batch norm and dropout between."""

    capturable, needs, reach = True, "sums", 2

    def __init__(self, features: int, *, width: Width, dropout: Dropout) -> None:
        super().__init__(width)
        self.first, self.second = SageLayer(features, width), SageLayer(width, width)
        self.between = nn.Sequential(nn.ReLU(), nn.BatchNorm1d(width), QuickDropout(dropout))

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.second(View(self.between(self.first(view)), view.edges), rows)
