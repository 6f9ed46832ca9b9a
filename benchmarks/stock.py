"""The backbones on stock PyTorch Geometric layers, on an edge list and on the CSR path.

On the CSR path a structure is sorted once and has 32-bit indices, and a view is one value per
entry. Each product takes the fastest route that PyG has: `spmm` on a CSR tensor, or `EdgeIndex`
with its cached transpose where a gradient is needed. Stock layers do not take that second route
by themselves, so their `propagate` is pointed at it. A GCN's first layer is `SGConv`, which
propagates without a gradient, and once on a fixed graph.
"""

import copy
import warnings
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import EdgeIndex
from torch_geometric.nn import GATConv, GCNConv, GINConv, JumpingKnowledge, SAGEConv, SGConv
from torch_geometric.utils import spmm, to_torch_csr_tensor

from benchmarks.plain_nifty import WIDTH, PlainNifty, edge_list
from fairsweep.data.dataset import Dataset

BACKBONES = ("gcn2", "sage", "gin", "jk", "gat")


class Csr:
    """The entries of `index` that are `kept`, or all of them."""

    def __init__(self, index: EdgeIndex, kept: Tensor | None = None) -> None:
        self.index, self.values = (
            index,
            None if kept is None else kept.to(torch.get_default_dtype()),
        )
        with warnings.catch_warnings(action="ignore"):  # torch calls CSR a beta feature
            self.matrix = index.to_sparse_csr(self.values).to(torch.get_default_dtype())
        self.degree = spmm(self.matrix, torch.ones(index.num_rows, 1))
        self.scale = self.degree.rsqrt()

    def total(self, x: Tensor) -> Tensor:
        return self.index.matmul(x, self.values) if x.requires_grad else spmm(self.matrix, x)

    def mean(self, x: Tensor) -> Tensor:
        return self.total(x) / self.degree

    def symmetric(self, x: Tensor) -> Tensor:
        return self.scale * self.total(self.scale * x)


def csr_index(edges: Tensor, nodes: int) -> EdgeIndex:
    facts = {"sparse_size": (nodes, nodes), "sort_order": "row", "is_undirected": True}
    return EdgeIndex(edges.flip(0).int(), **facts).fill_cache_()


def attention_input(edges: Tensor, nodes: int) -> Tensor:
    """`GATConv` has no fused product, but it accepts a CSR tensor."""
    with warnings.catch_warnings(action="ignore"):
        return to_torch_csr_tensor(edges.flip(0), size=nodes, is_coalesced=True)


class Encoder(nn.Module):
    def __init__(self, kind: str, features: int, *, csr: bool, fixed: bool) -> None:
        """A `fixed` graph lets layers cache what they can."""
        super().__init__()
        self.kind, self.between = kind, nn.Sequential(nn.ReLU())
        if kind == "gat":
            self.first = GATConv(features, WIDTH, add_self_loops=not csr)
        elif kind == "gin":
            inner = nn.Linear(features, WIDTH), nn.ReLU(), nn.BatchNorm1d(WIDTH)
            self.first = GINConv(nn.Sequential(*inner, nn.Linear(WIDTH, WIDTH)))
        elif kind == "sage":
            self.first, self.second = (
                SAGEConv(n, WIDTH, normalize=True) for n in (features, WIDTH)
            )
            self.between.extend([nn.BatchNorm1d(WIDTH), nn.Dropout(0.5)])
        else:
            self.first = (SGConv if csr else GCNConv)(features, WIDTH, cached=fixed)
            self.second = GCNConv(WIDTH, WIDTH, cached=fixed, normalize=not csr)
            self.between.append(nn.Dropout(0.5 if kind == "gcn2" else 0.0))
        self.jump = JumpingKnowledge("max")
        if csr and kind != "gat":
            for layer in (self.first, getattr(self, "second", self.first)):
                layer.propagate = self._propagate

    def _propagate(self, edges: Csr, x: Tensor | tuple[Tensor, Tensor], **_: Any) -> Tensor:
        product = {"sage": edges.mean, "gin": edges.total}.get(self.kind, edges.symmetric)
        return product(x[0] if isinstance(x, tuple) else x)

    def forward(self, x: Tensor, edges: Any) -> Tensor:
        first = self.first(x, edges)
        if self.kind in ("gat", "gin"):
            return first
        first = self.between(first)
        second = self.second(first, edges)
        return self.jump([first, second.relu()]) if self.kind == "jk" else second


class StockPlain:
    """Cross-entropy on the fixed graph: `fairness=none`."""

    def __init__(self, dataset: Dataset, kind: str, *, csr: bool) -> None:
        self.x, self.y = (
            torch.tensor(array, dtype=torch.get_default_dtype())
            for array in (dataset.x, dataset.labels)
        )
        self.train, self.val = (torch.tensor(dataset.rows(part)) for part in ("train", "val"))
        edges, nodes = edge_list(dataset), len(self.x)
        self.edges: Any = edges
        if csr:
            self.edges = (
                attention_input(edges, nodes) if kind == "gat" else Csr(csr_index(edges, nodes))
            )
        self.encoder = Encoder(kind, self.x.size(1), csr=csr, fixed=True)
        self.head = nn.Linear(WIDTH, 1)
        self.model = nn.ModuleList([self.encoder, self.head])
        self.adam = torch.optim.Adam(self.model.parameters(), weight_decay=1e-5, fused=csr)
        self.best_loss, self.best_state = float("inf"), self.model.state_dict()

    def loss(self, rows: Tensor) -> Tensor:
        scores = self.head(self.encoder(self.x, self.edges)[rows])[:, 0]
        return F.binary_cross_entropy_with_logits(scores, self.y[rows])

    def epoch(self) -> float:
        """Train and validate once, and return the validation loss."""
        self.model.train().zero_grad()
        self.loss(self.train).backward()
        self.adam.step()
        self.model.eval()
        with torch.no_grad():
            loss = self.loss(self.val).item()
        if loss < self.best_loss:
            self.best_loss, self.best_state = loss, copy.deepcopy(self.model.state_dict())
        return loss


class StockNifty(PlainNifty):
    def __init__(self, dataset: Dataset, kind: str, *, csr: bool, **settings: Any) -> None:
        edges = edge_list(dataset)
        self.kind, self.loops = kind, edges[0] == edges[1]
        self.index = csr_index(edges, len(dataset.x)) if csr else None
        encoder = Encoder(kind, dataset.x.shape[1], csr=csr, fixed=False)
        super().__init__(dataset, encoder=encoder, fused=csr or None, **settings)

    def edge_views(self) -> list[Any]:
        draws = [self.draw_kept() | self.loops for _ in (0, 1)]
        if self.index is None:
            return [self.edges[:, kept] for kept in draws]
        if self.kind == "gat":
            return [attention_input(self.edges[:, kept], len(self.x)) for kept in draws]
        return [Csr(self.index, kept) for kept in draws]
