"""Features and edges as a backbone sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import torch
from torch import Tensor

from fairsweep.graph.dense import dense
from fairsweep.graph.edges import Edges, Norm, propagate_together
from fairsweep.graph.memo import Memo
from fairsweep.graph.pattern import select

# A training step runs about four sparse products at the layer's width, forward and backward.
# Propagating the raw features once is cheaper until they are this many times wider.
WIDE = 4
LANES = 8  # kernels are fastest when the number of columns is a multiple of this

Stored = Callable[[Norm, Tensor | None], tuple[Tensor, Tensor]]  # some rows of P X and of P 1


@dataclass(frozen=True, eq=False)
class View:
    """The features are `x + shift`, with the same `shift` in every row."""

    x: Tensor
    edges: Edges
    shift: Tensor | None = None
    _stored: Stored | None = field(default=None, repr=False)
    _products: dict[Norm, Tensor] = field(default_factory=dict, init=False, repr=False)

    def cached(self) -> Self:
        """This view, for many epochs: it stores P X and P 1, which give any shift's product."""
        x, edges = self.x, self.edges
        if x.requires_grad:  # it will not stay as it is
            return self

        @cache
        def whole(norm: Norm) -> tuple[Tensor, Tensor, Memo[tuple[Tensor, Tensor]]]:
            return edges.propagate(x, norm), edges.propagate(x.new_ones(len(x), 1), norm), Memo()

        def stored(norm: Norm, rows: Tensor | None) -> tuple[Tensor, Tensor]:
            product, ones, parts = whole(norm)
            return parts.get(rows, lambda: (select(product, rows), select(ones, rows)))

        return replace(self, _stored=stored)

    @property
    def is_cached(self) -> bool:
        return self._stored is not None

    def shifted(self, shift: Tensor | None) -> Self:
        """Another shift of this view. If the view is cached, that costs no sparse product."""
        return replace(self, shift=shift)

    def features(self, rows: Tensor | None = None) -> Tensor:
        x = select(self.x, rows)
        return x if self.shift is None else x + self.shift

    def propagated(self, norm: Norm, rows: Tensor | None = None) -> Tensor:
        """P X for the given rows. Never change it in place."""
        if not self._stored:
            return self.edges.propagate(self.features(), norm, rows)
        product, ones = self._stored(norm, rows)
        return product if self.shift is None else product.addcmul(ones, self.shift)

    def convolve(
        self, norm: Norm, weight: Tensor, bias: Tensor | None, rows: Tensor | None = None
    ) -> Tensor:
        """P X W' + b for the given rows, multiplied in the cheapest order."""
        if self._stored:
            product, ones = self._stored(norm, rows)
            out = dense(product, weight, bias)
            return out if self.shift is None else out.addcmul_(ones, weight @ self.shift)
        if self.is_wide_for(len(weight)):
            out = self.edges.propagate(self.mapped(weight), norm, rows)
            return out if bias is None else out.add_(bias)
        if norm in self._products:
            return dense(select(self._products[norm], rows), weight, bias)
        product = self.propagated(norm, rows)
        if rows is None and not self.x.requires_grad:
            self._products[norm] = product
        return dense(product, weight, bias)

    def mapped(self, weight: Tensor, rows: Tensor | None = None) -> Tensor:
        """X W' for the given rows, without forming the shifted features."""
        moved = None if self.shift is None else weight @ self.shift
        return dense(select(self.x, rows), weight, moved)

    def is_wide_for(self, outputs: int) -> bool:
        """Whether a layer should multiply these features before it propagates them."""
        return self.x.size(1) > outputs * (1 if self.x.requires_grad else WIDE)


def propagated(views: Sequence[View]) -> Tensor:
    """P X of each view under the symmetric norm, as nodes x views x columns, padded with zeros."""
    nodes, columns = views[0].x.shape
    x = views[0].x.new_zeros(nodes, len(views), columns + -columns % LANES)
    for place, view in zip(x[..., :columns].unbind(1), views, strict=True):
        torch.add(view.x, 0 if view.shift is None else view.shift, out=place)
    return propagate_together(x, [view.edges for view in views])
