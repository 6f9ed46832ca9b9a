"""SIGN (Frasca et al., 2020): an MLP on a node's own features beside its neighbourhood's."""

from typing import Annotated
from weakref import WeakKeyDictionary

import torch
from pydantic import Field
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Dropout, Width, linear
from fairsweep.graph.dense import asinh
from fairsweep.graph.memo import Memo
from fairsweep.graph.view import View, select


class Sign(Backbone):
    """`depth` layers on [X, PX, ...], standardised as in the first view that it sees.

    `standardise` picks that view, and the rows that count. asinh then draws in the long tails of
    amounts and counts, and barely moves ordinary values.
    """

    capturable, needs = True, "sums"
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
        if type(self) is Sign:  # a subclass may look further
            self.reach = hops
        self.register_buffer("mean", torch.zeros(sizes[0]))
        self.register_buffer("scale", torch.zeros(sizes[0]))
        self.layers = nn.Sequential()
        for inputs in sizes[:-1]:
            self.layers.extend([linear(inputs, width), nn.ReLU(), nn.Dropout(dropout)])
        self._kept: WeakKeyDictionary[View, Memo[Tensor]] = WeakKeyDictionary()
        self._whole: WeakKeyDictionary[View, Tensor] = WeakKeyDictionary()
        self._is_standardised: Memo[bool] = Memo()  # so that an epoch need not look

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        if not view.is_cached:
            return self.layers(self._passing_inputs(view, rows))
        if view not in self._kept:
            self._kept[view] = Memo()
        return self.layers(self._kept[view].get(rows, lambda: self._inputs(view, rows)))

    @torch.no_grad()
    def standardise(self, view: View, rows: Tensor | None = None) -> None:
        spread, mean = torch.std_mean(self._blocks(view, rows), 0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_(spread.where(spread > 1e-6 * mean.abs(), 1))
        self._standardised()

    def _passing_inputs(self, view: View, rows: Tensor | None) -> Tensor:
        """NIFTY asks for all nodes of a view and then for some, which are among those."""
        if view in self._whole:
            return select(self._whole[view], rows)
        inputs = self._inputs(view, rows)
        if rows is None and torch.is_grad_enabled() and not inputs.requires_grad:
            self._whole[view] = inputs
        return inputs

    def _inputs(self, view: View, rows: Tensor | None) -> Tensor:
        if not self._standardised():
            self.standardise(view)
        return asinh(self._blocks(view, rows).sub_(self.mean).div_(self.scale))

    def _blocks(self, view: View, rows: Tensor | None) -> Tensor:
        blocks = [view.features(rows)]
        for hop in range(1, self.hops + 1):
            if hop == self.hops:
                blocks.append(view.propagated("symmetric", rows))
            else:
                view = View(view.propagated("symmetric"), view.edges)
                blocks.append(view.features(rows))
        return torch.cat(blocks, 1)

    def _standardised(self) -> bool:
        return self._is_standardised.get(self.scale, lambda: bool(self.scale.any()))
