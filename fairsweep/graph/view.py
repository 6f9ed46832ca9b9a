"""Features and edges as a backbone sees them."""

from dataclasses import dataclass, field, replace
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.graph.edges import Edges, Norm

# A training step runs about four sparse products at the layer's width, forward and backward.
# Propagating the raw features once is cheaper until they are this many times wider.
WIDE = 4


def select(x: Tensor, rows: Tensor | None) -> Tensor:
    return x if rows is None else x.index_select(0, rows)


@dataclass(frozen=True, eq=False)
class View:
    """The features are `x + shift`, with the same `shift` in every row."""

    x: Tensor
    edges: Edges
    shift: Tensor | None = None
    lasting: bool = False  # used for many epochs, so worth propagating once whatever its width
    _products: dict[Norm, Tensor] = field(default_factory=dict, repr=False)

    def kept(self) -> Self:
        """This view, to be used for many epochs."""
        return replace(self, lasting=True, _products={})

    def shifted(self, shift: Tensor | None) -> Self:
        """Another shift of this view. If it is lasting, that costs no sparse product."""
        return replace(self, shift=shift, _products=self._products if self.lasting else {})

    def features(self, rows: Tensor | None = None) -> Tensor:
        x = select(self.x, rows)
        return x if self.shift is None else x + self.shift

    def convolve(
        self, norm: Norm, weight: Tensor, bias: Tensor | None, rows: Tensor | None = None
    ) -> Tensor:
        """P X W' + b for the given rows, multiplied in the cheaper order."""
        wide = self.x.size(1) > WIDE * len(weight)
        if self.x.requires_grad or (wide and not self.lasting):
            moved = None if self.shift is None else weight @ self.shift
            out = select(self.edges.propagate(F.linear(self.x, weight, moved), norm), rows)
            return out if bias is None else out + bias
        return F.linear(self._propagated(norm, rows), weight, bias)

    def _propagated(self, norm: Norm, rows: Tensor | None) -> Tensor:
        if norm not in self._products:
            source = F.pad(self.x, (0, 1), value=1.0) if self.lasting else self.features()
            self._products[norm] = self.edges.propagate(source, norm)
        product = select(self._products[norm], rows)
        if not self.lasting:
            return product
        if self.shift is None:
            return product[:, :-1]
        return torch.addcmul(product[:, :-1], product[:, -1:], self.shift)  # PX + (P1)c'
