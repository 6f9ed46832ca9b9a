"""FairAC's encoder and attention, and the model that classifies what they give."""

import math
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from pydantic import BaseModel
from torch import Tensor, nn

from fairsweep.backbones.base import Backbone, Model, Width
from fairsweep.completion.topology import HOPS, carried_over
from fairsweep.data.adjacency import Adjacency
from fairsweep.files import Json
from fairsweep.graph.dense import Dense
from fairsweep.graph.view import View
from fairsweep.learning import Nodes
from fairsweep.tasks.base import Task

ENTRIES_AT_ONCE = 2**16
TOPOLOGY = "topology.parquet"


class Shape(BaseModel):
    """The form of a `Completion`, as saved with a model."""

    width: Width
    topology_width: Width
    elu: bool


class Links(NamedTuple):
    """Edges into the nodes that are being completed, ordered by those nodes."""

    owners: np.ndarray  # positions among those nodes
    sources: np.ndarray  # rows of the graph
    weights: np.ndarray | None

    @classmethod
    def into(cls, rows: np.ndarray, adjacency: Adjacency, usable: np.ndarray) -> Self:
        """From each of their neighbours that is `usable`."""
        starts = adjacency.offsets[rows]
        degrees = adjacency.offsets[rows + 1] - starts
        owners = np.arange(len(rows)).repeat(degrees)
        entries = np.arange(len(owners)) + (starts - degrees.cumsum() + degrees)[owners]
        sources = adjacency.sources[entries]
        return cls(owners, sources, adjacency.weights_at(entries)).only(usable[sources])

    def only(self, kept: np.ndarray) -> Self:
        weights = None if self.weights is None else self.weights[kept]
        return type(self)(self.owners[kept], self.sources[kept], weights)


def by_node(ids: np.ndarray, vectors: np.ndarray, prefix: str) -> pd.DataFrame:
    table = pd.DataFrame(vectors).add_prefix(prefix)
    table.insert(0, "node", ids)
    return table


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    first, second = Dense(inputs, hidden), Dense(hidden, outputs)
    for layer in (first, second):
        nn.init.xavier_normal_(layer.weight, math.sqrt(2))
    return nn.Sequential(first, nn.ReLU(inplace=True), second)


class Completion(nn.Module):
    """A node with attributes is encoded. Any other attends to the codes of its neighbours."""

    usual: Tensor  # the training graph's mean code, for a node with no neighbour to attend to

    def __init__(self, features: int, shape: Shape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        self.encoder = perceptron(features, 2 * width, width)
        self.projection, self.affinity = (
            nn.Parameter(nn.init.xavier_normal_(torch.empty(rows, width), math.sqrt(2)))
            for rows in (shape.topology_width, width)
        )
        self.register_buffer("usual", torch.zeros(width))

    @torch.no_grad()
    def settle(self, x: Tensor, observed: np.ndarray) -> None:
        self.usual.copy_(self._codes(x)[observed].mean(0))

    def _codes(self, x: Tensor) -> Tensor:
        return torch.cat([self.encoder(rows) for rows in x.split(ENTRIES_AT_ONCE)])

    def attend(
        self,
        queries: Tensor,
        keys: Tensor,
        codes: Tensor,
        owners: Tensor,
        sources: Tensor,
        fallback: Tensor,
        dropout: float = 0.0,
        counts: Tensor | None = None,
    ) -> Tensor:
        """Complete one node per row of `queries`. The links' `sources` index `keys` and `codes`.

        Queries and keys are topological vectors. A node without links gets `fallback`. `counts` are
        the links' weights.
        """
        offsets = torch.searchsorted(owners, torch.arange(len(queries) + 1, device=owners.device))
        offsets, alone = offsets[:-1], offsets.diff() == 0
        asked = queries @ (self.projection @ self.affinity @ self.projection.T)
        chunks = zip(owners.split(ENTRIES_AT_ONCE), sources.split(ENTRIES_AT_ONCE), strict=True)
        products = [(asked.index_select(0, i) * keys.index_select(0, j)).sum(1) for i, j in chunks]
        scores = F.leaky_relu(torch.cat(products), 0.2)
        zeros = scores.new_zeros(len(queries))
        peaks = zeros.scatter_reduce(0, owners, scores.detach(), "amax", include_self=False)
        weights = (scores - peaks[owners]).exp()
        weights = weights if counts is None else weights * counts
        weights = weights / zeros.index_add(0, owners, weights).index_select(0, owners)
        weights = F.dropout(weights, dropout)
        total = F.embedding_bag(sources, codes, offsets, mode="sum", per_sample_weights=weights)
        total = torch.where(alone[:, None], fallback, total)
        return F.elu(total) if self.shape.elu else total

    @torch.no_grad()
    def forward(
        self, x: Tensor, observed: np.ndarray, adjacency: Adjacency, topology: Tensor
    ) -> Tensor:
        """Every node's embedding, without dropout."""
        codes = self._codes(x)
        missing = np.flatnonzero(~observed)
        if len(missing):
            links = Links.into(missing, adjacency, observed)
            owners, sources = (torch.as_tensor(end, device=x.device) for end in links[:2])
            counts = None if links.weights is None else x.new_tensor(links.weights)
            codes[missing] = self.attend(
                topology[missing], topology, codes, owners, sources, self.usual, counts=counts
            )
        return codes


class CompletingModel(Model):
    """Completes the attributes, then classifies."""

    observed: np.ndarray  # of the nodes at hand
    topology: np.ndarray

    def __init__(self, backbone: Backbone, completion: Completion, task: Task) -> None:
        super().__init__(backbone, task)
        self.completion = completion

    @property
    def hops(self) -> int | None:
        """A completed node reads its neighbours' vectors, which may be carried over from afar."""
        return None if (hops := super().hops) is None else hops + 1 + HOPS

    def place(self, nodes: Nodes) -> None:
        positions = np.where(nodes.named, self._saved.index.get_indexer(pd.Index(nodes.ids)), -1)
        self.observed = nodes.observed
        self.topology = carried_over(self._saved.to_numpy(), positions, nodes.adjacency)

    def save(self, folder: Path, ids: np.ndarray) -> Json:
        by_node(ids, self.topology, "u").to_parquet(folder / TOPOLOGY)
        return {"completion": self.completion.shape.model_dump()}

    def load(self, folder: Path) -> None:
        self._saved = pd.read_parquet(folder / TOPOLOGY).set_index("node")

    def embed(self, view: View) -> Tensor:
        x, structure = view.features(), view.edges.structure
        topology = structure.tensor(self.topology).to(x.dtype)
        return self.completion(x, self.observed, structure.adjacency, topology)

    def forward(self, view: View, rows: Tensor | None = None) -> Tensor:
        return super().forward(View(self.embed(view), view.edges).cached(), rows)
