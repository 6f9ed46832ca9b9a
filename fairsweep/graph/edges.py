"""Sparse propagation over one fixed structure, from which a view may drop entries."""

from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.data.adjacency import Adjacency

Norm = Literal["symmetric", "mean", "sum"]


class Structure:
    """An `Adjacency` on a device. Every view of a graph shares it."""

    def __init__(self, adjacency: Adjacency, device: torch.device) -> None:
        self.adjacency, self.device = adjacency, device
        self.offsets = self.tensor(adjacency.offsets)
        self.sources = self.tensor(adjacency.sources)
        self.targets = self.tensor(adjacency.targets)
        self.loops = self.tensor(np.flatnonzero(adjacency.sources == adjacency.targets))
        self.degree = self.offsets.diff().float()

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    @cached_property
    def mirror(self) -> Tensor:
        return self.tensor(self.adjacency.mirror)

    def multiply(self, values: Tensor | None, x: Tensor) -> Tensor:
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


class Edges:
    """The entries that one view keeps. Self-loops always stay, so no degree is zero."""

    def __init__(self, structure: Structure, dropped: np.ndarray | None = None) -> None:
        self.structure = structure
        self.degree = structure.degree
        self.kept: Tensor | None = None  # 1 or 0 per entry; None when all are kept
        if dropped is not None and len(dropped):
            self._dropped = structure.tensor(dropped)
            self.kept, restored = self._mask(self._dropped)
            at = structure.targets.index_select(0, self._dropped)
            self.degree = self.degree + restored - at.bincount(minlength=len(restored))

    def _mask(self, dropped: Tensor) -> tuple[Tensor, Tensor]:
        """The mask, and for each node whether its self-loop had to be restored."""
        structure = self.structure
        mask = torch.ones(len(structure.sources), device=structure.device)
        restored = 1 - mask.index_fill_(0, dropped, 0).index_select(0, structure.loops)
        return mask.index_fill_(0, structure.loops, 1), restored

    @cached_property
    def kept_transposed(self) -> Tensor | None:
        if self.kept is None:
            return None
        return self._mask(self.structure.mirror.index_select(0, self._dropped).long())[0]

    @cached_property
    def edge_index(self) -> Tensor:
        """The same edges as PyTorch Geometric lists them."""
        index = torch.stack([self.structure.sources, self.structure.targets]).long()
        return index if self.kept is None else index[:, self.kept > 0]

    def propagate(self, x: Tensor, norm: Norm) -> Tensor:
        """Combine each node's incoming rows of `x`."""
        if norm == "symmetric":
            scale = self.degree.rsqrt().unsqueeze(1)
            return _Product.apply(x * scale, None, self) * scale
        total = _Product.apply(x, None, self)
        return total / self.degree.unsqueeze(1) if norm == "mean" else total

    def attend(self, x: Tensor, scores: Tensor) -> Tensor:
        """Average incoming rows of `x` by the softmax of one score per entry."""
        structure = self.structure
        if self.kept is not None:
            scores = scores.masked_fill(self.kept == 0, -torch.inf)
        peak = torch.segment_reduce(scores.detach(), "max", offsets=structure.offsets)
        weights = (scores - peak.index_select(0, structure.targets)).exp()
        total = _Product.apply(F.pad(x, (0, 1), value=1.0), weights, self)
        return total[:, :-1] / total[:, -1:]


class _Product(torch.autograd.Function):
    """A X over the kept entries, or with given weights on all entries.

    The structure is symmetric, so the backward pass is the same product with mirrored values.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor | None, edges: Edges) -> Tensor:
        ctx.edges = edges
        if weights is None:
            return edges.structure.multiply(edges.kept, x.detach())
        ctx.save_for_backward(x, weights)
        return edges.structure.multiply(weights.detach(), x.detach())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, None]:
        structure = ctx.edges.structure
        if not ctx.saved_tensors:
            return structure.multiply(ctx.edges.kept_transposed, grad), None, None
        x, weights = (saved.detach() for saved in ctx.saved_tensors)
        grad_x = structure.multiply(weights.index_select(0, structure.mirror), grad)
        with torch.enable_grad():
            product = structure.multiply(weights.requires_grad_(), x)
        return grad_x, torch.autograd.grad(product, weights, grad)[0], None
