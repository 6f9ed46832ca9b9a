"""Graph convolutional networks (Kipf and Welling, 2017)."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Dropout, LinearForm, Width
from fairsweep.backbones.layers import Convolution
from fairsweep.graph.view import WIDE, View, propagated, select

FOLD_FROM = 64  # the width from which a two-layer GCN folds the head into its second layer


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
        self.dropout = dropout

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.second(View(self.between(self.first(view)), view.edges), rows)

    def read_out(self, view: View, weight: Tensor, bias: Tensor, rows: Tensor | None) -> Tensor:
        """P (H W') V' = P (H (V W)'), so the sparse product has a column or two, not the width."""
        if self.width < FOLD_FROM:
            return super().read_out(view, weight, bias, rows)
        second, hidden = self.second.linear, self.first(view)
        folded = weight @ second.weight
        if self.training and self.dropout:
            hidden = hidden.mul_(_survivors(hidden, self.dropout))
            folded = folded / (1 - self.dropout)
        scores = view.edges.propagate(F.linear(hidden.relu_(), folded), "symmetric")
        return select(scores, rows) + F.linear(second.bias, weight, bias)


def _survivors(like: Tensor, dropout: float) -> Tensor:
    """A dropout mask. Four entries share one random number, since drawing is most of the cost."""
    words = torch.empty(-(-like.numel() // 4), dtype=torch.int64, device=like.device)
    draws = words.random_(-(2**63), None).view(torch.int16)[: like.numel()].view_as(like)
    return (draws >= int(dropout * 2**16) - 2**15).view(torch.uint8)


class JumpingKnowledge(Backbone):
    """The element-wise maximum of two layers with ReLU (Xu et al., 2018)."""

    def __init__(self, features: int, *, width: Width) -> None:
        super().__init__(width)
        self.first, self.second = Convolution(features, width), Convolution(width, width)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        first = self.first(view).relu()
        second = self.second(View(first, view.edges), rows).relu()
        return torch.maximum(select(first, rows), second)
