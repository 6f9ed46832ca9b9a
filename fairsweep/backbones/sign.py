"""SIGN (Frasca et al., 2020): an MLP on a node's own features beside its neighbourhood's."""

from functools import lru_cache
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Dropout, Width, linear
from fairsweep.graph.view import View, select


class Sign(Backbone):
    """`depth` layers on [X, PX, ...], standardised as they are in the first view that it sees."""

    mean: Tensor
    scale: Tensor

    def __init__(
        self,
        features: int,
        *,
        hops: Annotated[int, Field(ge=0, le=8)],
        depth: Annotated[int, Field(ge=0, le=8)],
        width: Width,
        dropout: Dropout,
    ) -> None:
        sizes = [features * (hops + 1)] + [width] * depth
        super().__init__(sizes[-1])
        self.hops = hops
        self.register_buffer("mean", torch.zeros(sizes[0]))
        self.register_buffer("scale", torch.zeros(sizes[0]))
        self.layers = nn.Sequential()
        for inputs in sizes[:-1]:
            self.layers.extend([linear(inputs, width), nn.ReLU(), nn.Dropout(dropout)])
        self._whole = lru_cache(2)(self._inputs)
        self._kept = lru_cache(4)(lambda view, rows: select(self._whole(view), rows))

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        x = self._kept(view, rows) if view.is_kept else select(self._inputs(view), rows)
        return self.layers(x)

    def _inputs(self, view: View) -> Tensor:
        blocks = [view.features()]
        for _ in range(self.hops):
            blocks.append(view.edges.propagate(blocks[-1], "symmetric"))
        x = torch.cat(blocks, 1)
        if not self.scale.any():
            spread, mean = torch.std_mean(x.detach(), 0)
            self.mean.copy_(mean)
            self.scale.copy_(spread.where(spread > 1e-6 * mean.abs(), 1))
        return ((x - self.mean) / self.scale).asinh()
