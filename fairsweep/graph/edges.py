"""Sparse propagation over one fixed structure, from which a view may drop entries."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.data.adjacency import Adjacency

Norm = Literal["symmetric", "mean", "sum"]


class Rows(NamedTuple):
    """Where a sparse matrix has entries, as compressed rows."""

    offsets: Tensor
    sources: Tensor

    def multiply(self, x: Tensor, values: Tensor | None = None) -> Tensor:
        """A X, with `values` (or ones) as A's entries.

        An embedding bag is this product under another name, and torch's fastest kernel for it.
        """
        return F.embedding_bag(
            self.sources,
            x.contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=values,
            include_last_offset=True,
        )


class Structure:
    """An `Adjacency` on a device. Every view of a graph shares it."""

    def __init__(self, adjacency: Adjacency, device: torch.device) -> None:
        self.adjacency, self.device = adjacency, device
        self.rows = Rows(self.tensor(adjacency.offsets), self.tensor(adjacency.sources))
        self.degree = self.rows.offsets.diff()

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    @cached_property
    def targets(self) -> Tensor:
        return self.tensor(self.adjacency.targets)

    @cached_property
    def mirror(self) -> Tensor:
        return self.tensor(self.adjacency.mirror)

    def part(self, positions: np.ndarray) -> Rows:
        """The entries at these ascending positions, except self-loops."""
        sources = self.adjacency.sources.take(positions)
        targets = self.adjacency.targets.take(positions)
        proper = sources != targets
        sources, targets = sources[proper], targets[proper]
        starts = np.flatnonzero(targets[1:] != targets[:-1]) + 1
        offsets = np.full(self.adjacency.nodes + 1, len(targets), dtype=np.int32)
        offsets[targets[:1]], offsets[targets[starts]] = 0, starts
        offsets = np.minimum.accumulate(offsets[::-1])[::-1]  # an empty row starts with the next
        return Rows(self.tensor(offsets.copy()), self.tensor(sources))


class Edges:
    """The entries that one view keeps. Self-loops always stay, so no degree is zero.

    A product is the whole structure's minus the dropped entries', so drawing a view touches only
    the entries that it drops.
    """

    def __init__(self, structure: Structure, dropped: np.ndarray | None = None) -> None:
        """`dropped` holds distinct positions of entries."""
        self.structure = structure
        self._dropped, self.lost, degree = None, None, structure.degree
        if dropped is not None and len(dropped):
            self._dropped = np.sort(dropped, kind="stable")  # merges runs that are in order
            self.lost = structure.part(self._dropped)
            degree = degree - self.lost.offsets.diff()
        self.degree = degree.to(torch.get_default_dtype()).unsqueeze(1)

    @cached_property
    def kept(self) -> Tensor:
        """For each entry, whether it stays."""
        adjacency = self.structure.adjacency
        kept = np.ones(adjacency.entries, dtype=bool)
        if (at := self._dropped) is not None:
            kept[at] = adjacency.sources[at] == adjacency.targets[at]
        return self.structure.tensor(kept)

    @cached_property
    def edge_index(self) -> Tensor:
        """The same edges as PyTorch Geometric lists them."""
        ends = (self.structure.rows.sources, self.structure.targets)
        return torch.stack([end[self.kept] for end in ends]).long()

    @cached_property
    def _lost_transposed(self) -> Rows | None:
        if self._dropped is None:
            return None
        return self.structure.part(np.sort(self.structure.adjacency.mirror.take(self._dropped)))

    def total(self, x: Tensor, *, transposed: bool = False) -> Tensor:
        """The sum of each node's incoming (or outgoing) rows of `x`, without a gradient."""
        lost, x = self._lost_transposed if transposed else self.lost, x.detach()
        total = self.structure.rows.multiply(x)
        return total if lost is None else total.sub_(lost.multiply(x))

    def propagate(self, x: Tensor, norm: Norm) -> Tensor:
        """Combine each node's incoming rows of `x`."""
        if norm == "symmetric":
            scale = self.degree.rsqrt()
            return _Product.apply(x * scale, self).mul_(scale)
        total = _Product.apply(x, self)
        return total.div_(self.degree) if norm == "mean" else total

    def attend(self, x: Tensor, scores: Tensor) -> Tensor:
        """Average incoming rows of `x` by the softmax of one score per entry."""
        structure = self.structure
        scores = scores.where(self.kept, -torch.inf)
        peak = torch.segment_reduce(scores.detach(), "max", offsets=structure.rows.offsets)
        weights = (scores - peak.index_select(0, structure.targets)).exp()
        total = _WeightedProduct.apply(F.pad(x, (0, 1), value=1.0), weights, structure)
        return total[:, :-1] / total[:, -1:]


def propagate_together(x: Tensor, edges: Sequence[Edges]) -> Tensor:
    """Symmetric propagation of nodes x views x columns, which it overwrites, without a gradient.

    Reading the structure costs more than the columns do, so the views share one pass over it.
    """
    scale = torch.stack([view.degree for view in edges], 1).rsqrt_()
    x.mul_(scale)
    total = edges[0].structure.rows.multiply(x.flatten(1)).view_as(x)
    for index, view in enumerate(edges):
        if view.lost is not None:
            interleaved = Rows(view.lost.offsets, view.lost.sources * len(edges))
            total[:, index].sub_(interleaved.multiply(x.flatten(0, 1)[index:]))
    return total.mul_(scale)


class _Product(torch.autograd.Function):
    """A X over the kept entries."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, edges: Edges) -> Tensor:
        ctx.edges = edges
        return edges.total(x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.edges.total(grad, transposed=True), None


class _WeightedProduct(torch.autograd.Function):
    """A X with one weight per entry. A's structure is symmetric, so A' has mirrored weights."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, structure: Structure) -> Tensor:
        ctx.structure = structure
        ctx.save_for_backward(x, weights)
        return structure.rows.multiply(x.detach(), weights.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        rows, mirror = ctx.structure.rows, ctx.structure.mirror
        x, weights = (saved.detach() for saved in ctx.saved_tensors)
        grad_x = rows.multiply(grad, weights.index_select(0, mirror))
        with torch.enable_grad():
            product = rows.multiply(x, weights.requires_grad_())
        return grad_x, torch.autograd.grad(product, weights, grad)[0], None
