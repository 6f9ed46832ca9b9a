"""Sparse propagation over one fixed structure, from which a view may drop entries."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor

from fairsweep.data.adjacency import Adjacency
from fairsweep.graph.pattern import Pattern, Rows, select, weighted_product

Norm = Literal["symmetric", "mean", "sum", "sum_and_own"]  # the last counts a self-loop twice


class Structure:
    """An `Adjacency` on a device. Every view of a graph shares it."""

    def __init__(self, adjacency: Adjacency, device: torch.device) -> None:
        self.adjacency, self.device = adjacency, device
        self.rows = Pattern(adjacency.offsets, adjacency.sources, adjacency.nodes, device)
        self.degree = self.rows.offsets.diff()  # in entries, whatever they weigh
        self.weights: Tensor | None = None
        if adjacency.weights is not None:
            self.weights = self.tensor(adjacency.weights).to(torch.get_default_dtype())

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)


class Edges:
    """The entries that one view keeps. Self-loops always stay, so no degree is zero.

    A product is the whole structure's minus the dropped entries', so drawing a view touches only
    the entries that it drops. With weights, a light link would be lost in that difference, so the
    dropped entries weigh zero instead, and a degree is a sum of weights.
    """

    weights: Tensor | None = None  # of each entry in a product; None stands for ones

    def __init__(self, structure: Structure, dropped: np.ndarray | None = None) -> None:
        """`dropped` holds distinct positions of entries."""
        self.structure = structure
        self._dropped, self.lost, degree = np.arange(0), None, structure.degree
        if dropped is not None and len(dropped):
            self._dropped = np.sort(dropped, kind="stable")  # merges runs that are in order
            self.lost = structure.rows.part(self._dropped)
            degree = degree - self.lost.offsets.diff()
        self.degree = degree.to(torch.get_default_dtype()).unsqueeze(1)
        if structure.weights is not None:
            self._weigh(structure.weights if self.lost is None else structure.weights * self.kept)

    def _weigh(self, weights: Tensor) -> None:
        self.weights, self.degree = weights, self.structure.rows.add_up(weights)

    def scaled(self, factors: Tensor) -> Self:
        """On a structure with weights: each entry's weight times its factor."""
        assert self.weights is not None
        edges = copy.copy(self)
        edges._weigh(self.weights * factors)
        return edges

    @property
    def is_whole(self) -> bool:
        return self.lost is None

    @cached_property
    def mask(self) -> Tensor:
        """For each entry, what to add to its attention score: zero, or -inf if it is dropped."""
        adjacency, at = self.structure.adjacency, self._dropped
        lost = self.structure.tensor(at[adjacency.sources.take(at) != adjacency.targets.take(at)])
        return self.degree.new_zeros(adjacency.entries).index_fill_(0, lost.long(), -torch.inf)

    @cached_property
    def kept(self) -> Tensor:
        """For each entry, whether it stays."""
        return self.mask == 0

    @cached_property
    def edge_index(self) -> Tensor:
        """The same edges as PyTorch Geometric lists them."""
        whole = self.structure.rows
        return torch.stack([end[self.kept] for end in (whole.sources, whole.targets)]).long()

    @property
    def edge_weight(self) -> Tensor | None:
        """Those of `edge_index`, if the graph has weights."""
        if self.structure.weights is None or self.weights is None:
            return None
        return self.weights[self.kept]

    def propagate(self, x: Tensor, norm: Norm, rows: Tensor | None = None) -> Tensor:
        """For each of `rows`, or each node, combine its incoming rows of `x`."""
        if norm == "symmetric":
            scale = self.degree.rsqrt()
            return self.total(x * scale, rows).mul_(select(scale, rows))
        total = self.total(x, rows)
        if norm == "sum_and_own":
            return total.add_(select(x, rows))
        return total.div_(select(self.degree, rows)) if norm == "mean" else total

    def total(self, x: Tensor, rows: Tensor | None) -> Tensor:
        """Some rows of A X, over the kept entries."""
        if self.weights is None:
            return _Product.apply(x, self, rows)
        pattern = self.structure.rows.only(rows)
        return weighted_product(pattern, pattern.inherit(self.weights).to(x.dtype), x)


class MaskedEdges(Edges):
    """The same from a one or a zero per entry, so that no shape depends on what was dropped."""

    def __init__(self, structure: Structure, marks: Tensor) -> None:
        """The marks of self-loops must be one."""
        self.structure, self._marks = structure, marks
        if structure.weights is None:
            self.weights = marks
            self.degree = structure.rows.count(marks).to(marks.dtype).unsqueeze(1)
        else:
            self._weigh(structure.weights * marks)

    @property
    def is_whole(self) -> bool:
        return False

    @cached_property
    def mask(self) -> Tensor:
        return self._marks.log()


def propagate_together(x: Tensor, edges: Sequence[Edges]) -> Tensor:
    """Symmetric propagation of nodes x views x columns, which it overwrites, without a gradient.

    Reading the structure costs more than the columns do, so the views share one pass over it.
    """
    scale = torch.stack([view.degree for view in edges], 1).rsqrt_()
    x.mul_(scale)
    if any(view.weights is not None for view in edges):
        parts = [view.total(part, None) for view, part in zip(edges, x.unbind(1), strict=True)]
        return torch.stack(parts, 1).mul_(scale)
    total = edges[0].structure.rows.multiply(x.flatten(1)).view_as(x)
    for index, view in enumerate(edges):
        if view.lost is not None:
            interleaved = Rows(view.lost.offsets, view.lost.sources * len(edges))
            total[:, index].sub_(interleaved.multiply(x.flatten(0, 1)[index:]))
    return total.mul_(scale)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, edges: Edges, rows: Tensor | None) -> Tensor:
        ctx.whole = edges.structure.rows.only(rows)
        ctx.symmetric = rows is None and edges.structure.adjacency.symmetric
        ctx.lost = edges.lost and edges.lost.only(rows)
        return _difference(ctx.whole, ctx.lost, x.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        whole = ctx.whole if ctx.symmetric else ctx.whole.transposed
        return _difference(whole, ctx.lost and ctx.lost.transposed, grad), None, None


def _difference(whole: Pattern, lost: Pattern | None, x: Tensor) -> Tensor:
    total = whole.multiply(x)
    return total if lost is None else total.sub_(lost.multiply(x))
