"""SIGN (Frasca et al., 2020): an MLP on a node's own features beside its neighbourhood's."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Dropout, Width, linear
from fairsweep.graph.view import View, select

KEPT = 3  # earlier inputs to remember: a method reads a few fixed sets of rows in turn


class Sign(Backbone):
    """`depth` layers on [X, PX, ...], standardised as they are in the first view that it sees.

    asinh then draws in the long tails of amounts and counts, and barely moves ordinary values.
    """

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
        self._kept: dict[tuple[View, Tensor | None], Tensor] = {}

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        if not view.is_kept:
            return self.layers(self._inputs(view, rows))
        if (view, rows) not in self._kept:
            recent = list(self._kept.items())[-KEPT:]
            self._kept = dict([*recent, ((view, rows), self._inputs(view, rows))])
        return self.layers(self._kept[view, rows])

    def _inputs(self, view: View, rows: Tensor | None) -> Tensor:
        blocks = [view.features()]
        for _ in range(self.hops):
            blocks.append(view.edges.propagate(blocks[-1], "symmetric"))
        x = torch.cat(blocks, 1)
        if not self.scale.any():
            spread, mean = torch.std_mean(x.detach(), 0, correction=0)
            self.mean.copy_(mean)
            self.scale.copy_(spread.where(spread > 1e-6 * mean.abs(), 1))
        return ((select(x, rows) - self.mean) / self.scale).asinh()
