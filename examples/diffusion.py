"""A backbone from outside the package: `backbone=diffusion`."""

from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Width
from fairsweep.components import Count, Share
from fairsweep.graph.view import View, select


class Diffusion(Backbone):
    """A dense layer, spread over the graph by personalised PageRank as in APPNP."""

    reads_weights = True  # as `propagate` does

    def __init__(self, features: int, *, width: Width, steps: Count, restart: Share) -> None:
        super().__init__(width)
        self.layer = nn.Sequential(nn.Linear(features, width), nn.ReLU())
        self.steps, self.restart = steps, restart

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        own = spread = self.layer(view.features())
        for _ in range(self.steps):
            spread = view.edges.propagate(spread, "symmetric").lerp(own, self.restart)
        return select(spread, rows)
