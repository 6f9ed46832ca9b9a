"""Features and edges as a backbone sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.graph.edges import Edges, Norm, propagate_together

# A training step runs about four sparse products at the layer's width, forward and backward.
# Propagating the raw features once is cheaper until they are this many times wider.
WIDE = 4
LANES = 8  # kernels are fastest when the number of columns is a multiple of this


def select(x: Tensor, rows: Tensor | None) -> Tensor:
    return x if rows is None else x.index_select(0, rows)


@dataclass(frozen=True, eq=False)
class View:
    """The features are `x + shift`, with the same `shift` in every row."""

    x: Tensor
    edges: Edges
    shift: Tensor | None = None
    _stored: Callable[[Norm, Tensor | None], Tensor] | None = field(default=None, repr=False)
    _products: dict[Norm, Tensor] = field(default_factory=dict, init=False, repr=False)

    def kept(self) -> Self:
        """This view, for many epochs: it stores P [X 1], from which any shift's product follows."""
        x, edges = self.x, self.edges
        whole = cache(lambda norm: edges.propagate(F.pad(x, (0, 1), value=1.0), norm))
        return replace(self, _stored=lru_cache(4)(lambda norm, rows: select(whole(norm), rows)))

    @property
    def is_kept(self) -> bool:
        return self._stored is not None

    def shifted(self, shift: Tensor | None) -> Self:
        """Another shift of this view. If the view is kept, that costs no sparse product."""
        return replace(self, shift=shift)

    def features(self, rows: Tensor | None = None) -> Tensor:
        x = select(self.x, rows)
        return x if self.shift is None else x + self.shift

    def convolve(
        self, norm: Norm, weight: Tensor, bias: Tensor | None, rows: Tensor | None = None
    ) -> Tensor:
        """P X W' + b for the given rows, multiplied in the cheapest order."""
        if self._stored:
            product = self._stored(norm, rows)
            if self.shift is None:
                return F.linear(product[:, :-1], weight, bias)
            return F.linear(product, torch.column_stack([weight, weight @ self.shift]), bias)
        if self.x.requires_grad or self.x.size(1) > WIDE * weight.size(0):
            moved = None if self.shift is None else weight @ self.shift
            out = select(self.edges.propagate(F.linear(self.x, weight, moved), norm), rows)
            return out if bias is None else out + bias
        if norm not in self._products:
            self._products[norm] = self.edges.propagate(self.features(), norm)
        return F.linear(select(self._products[norm], rows), weight, bias)


def propagated(views: Sequence[View]) -> Tensor:
    """P X of each view under the symmetric norm, as views x nodes x columns, padded with zeros."""
    nodes, columns = views[0].x.shape
    x = views[0].x.new_zeros(nodes, len(views), columns + -columns % LANES)
    for place, view in zip(x[..., :columns].unbind(1), views, strict=True):
        torch.add(view.x, 0 if view.shift is None else view.shift, out=place)
    return propagate_together(x, [view.edges for view in views]).transpose(0, 1)
