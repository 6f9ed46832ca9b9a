"""The same NIFTY-GCN as a careful PyTorch Geometric user would set it up.

Edges take PyG's CSR path, on a structure that is sorted once. A view is normalised and propagated
once and without a gradient, as in `SGConv`; validation views are cached; fused Adam is on; and all
that needs no batch statistics runs on its own rows only.
"""

import warnings
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch_geometric.utils import spmm

from benchmarks.plain_nifty import SIMILARITY_WEIGHT, PlainNifty

ALL = slice(None)


class CarefulNifty(PlainNifty):
    def __init__(self, *parts: Any, **settings: Any) -> None:
        super().__init__(*parts, fused=True, **settings)
        self.val_inputs = self.propagate(self.val_features, self.val_edges)

    def step(self) -> None:
        model, train = self.model, self.train
        inputs = self.propagate(self.feature_views(), self.edge_views())
        (SIMILARITY_WEIGHT * model.disagreement(self.embed(inputs, ALL), train)).backward()
        self.siamese.step()
        entropy = model.cross_entropy(self.embed(inputs, train), self.y[train], ALL)
        ((1 - SIMILARITY_WEIGHT) * entropy).backward()
        self.supervised.step()

    def validate(self) -> Tensor:
        if self.related:
            self.val_inputs = self.propagate(self.feature_views(), self.val_edges)
        z = self.embed(self.val_inputs, self.val)
        loss = SIMILARITY_WEIGHT * self.model.disagreement(z, ALL)
        return loss + self.model.cross_entropy(z, self.y[self.val], ALL)

    def embed(self, inputs: list[Tensor], rows: Tensor | slice) -> list[Tensor]:
        return [self.model.encoder.lin(x[rows]) + self.model.encoder.bias for x in inputs]

    def propagate(self, features: list[Tensor], edges: list[tuple[Tensor, Tensor]]) -> list[Tensor]:
        return [
            scale * spmm(matrix, scale * x)
            for x, (matrix, scale) in zip(features, edges, strict=True)
        ]

    def edge_views(self) -> list[Any]:
        """Each view's adjacency, and one over the root of its degrees."""
        offsets, sources, loops = self._structure
        nodes, views = len(self.x), []
        for _ in (0, 1):
            values = (self.draw_kept() | loops).to(self.x.dtype)
            with warnings.catch_warnings(action="ignore"):  # torch calls CSR a beta feature
                matrix = torch.sparse_csr_tensor(offsets, sources, values, (nodes, nodes))
            views.append((matrix, spmm(matrix, self.x.new_ones(nodes, 1)).rsqrt()))
        return views

    @cached_property
    def _structure(self) -> tuple[Tensor, Tensor, Tensor]:
        sources, targets = self.edges
        offsets = torch.searchsorted(targets, torch.arange(len(self.x) + 1))
        return offsets.int(), sources.int(), sources == targets
