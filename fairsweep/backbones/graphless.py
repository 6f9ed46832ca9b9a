"""Backbones that ignore the edges, to show what the graph adds."""

from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Dropout, Width, linear
from fairsweep.backbones.dropout import QuickDropout
from fairsweep.graph.view import View


class MLP(Backbone):
    capturable, needs = True, "features"

    def __init__(self, features: int, *, width: Width, dropout: Dropout) -> None:
        super().__init__(width)
        self.layers = nn.Sequential(
            linear(features, width), nn.ReLU(), QuickDropout(dropout), linear(width, width)
        )

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return self.layers(view.features(rows))


class Linear(Backbone):
    """The features themselves, so that the model's head is a logistic regression."""

    capturable, needs = True, "features"

    def __init__(self, features: int) -> None:
        super().__init__(features)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return view.features(rows)
