"""Graph convolutional networks (Kipf and Welling, 2017)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Dropout, LinearForm, Width
from fairsweep.backbones.layers import Convolution
from fairsweep.graph.view import WIDE, View, propagated, select


class GCN(Backbone):
    """One layer, with no activation: NIFTY's encoder."""

    def __init__(self, features: int, *, width: Width) -> None:
        super().__init__(width)
        self.layer = Convolution(features, width)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.layer(view, rows)

    def linear_form(self, views: Sequence[View]) -> LinearForm | None:
        if any(view.is_kept for view in views) or views[0].x.size(1) > WIDE * self.width:
            return None
        return LinearForm(propagated(views), self.layer.linear)


class TwoLayerGCN(Backbone):
    """Two layers, with ReLU and dropout between."""

    def __init__(self, features: int, *, width: Width, dropout: Dropout) -> None:
        super().__init__(width)
        self.first, self.second = Convolution(features, width), Convolution(width, width)
        self.between = nn.Sequential(nn.ReLU(), nn.Dropout(dropout))

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.second(View(self.between(self.first(view)), view.edges), rows)


class JumpingKnowledge(Backbone):
    """The element-wise maximum of two layers with ReLU (Xu et al., 2018)."""

    def __init__(self, features: int, *, width: Width) -> None:
        super().__init__(width)
        self.first, self.second = Convolution(features, width), Convolution(width, width)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        first = self.first(view).relu()
        second = self.second(View(first, view.edges), rows).relu()
        return torch.maximum(select(first, rows), second)
