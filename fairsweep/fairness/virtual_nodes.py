"""Virtual nodes: each listens to some neighbours of one real node, and no node listens to it."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from fairsweep.backbones.base import Model
from fairsweep.backbones.graphless import MLP, Linear
from fairsweep.backbones.layers import SageLayer
from fairsweep.backbones.sage import Sage
from fairsweep.data.adjacency import Adjacency
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.pattern import Pattern, select
from fairsweep.graph.view import View


class VirtualNodes:
    """One for each of the real `rows`. Like every node, it has a self-loop."""

    def __init__(self, structure: Structure, rows: np.ndarray) -> None:
        self.structure, self._real = structure, structure.adjacency.matrix
        nodes = structure.adjacency.nodes
        self.candidates = links = self._real[rows] > sparse.eye_array(nodes, format="csr")[rows]
        links.sort_indices()
        self.sizes = np.diff(links.indptr)
        self._pattern = Pattern(links.indptr, links.indices, nodes, structure.device)

    def pick(self, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Mark so many of each node's candidates, uniformly and without replacement.

        It draws those to take or those to leave, whichever are fewer, and draws repeats again.
        """
        leave = 2 * counts > self.sizes
        wanted = np.where(leave, self.sizes - counts, counts)
        starts, sizes = self.candidates.indptr[:-1].repeat(wanted), self.sizes.repeat(wanted)
        drawn = np.zeros(self.candidates.nnz, dtype=bool)
        winner = np.empty(len(drawn), dtype=np.int32)
        while len(starts):
            places = (rng.random(len(starts)) * sizes).astype(np.intp) + starts
            turns = np.arange(len(places), dtype=np.int32)
            winner[places] = turns
            again = np.flatnonzero((winner.take(places) != turns) | drawn.take(places))
            drawn[places] = True
            starts, sizes = starts.take(again), sizes.take(again)
        return drawn ^ leave.repeat(self.sizes)

    def scores(
        self, model: Model, view: View, x: Tensor, picked: np.ndarray, hosts: np.ndarray
    ) -> Tensor:
        """Virtual node k has the features `x[k]`, and the `picked` neighbours of `hosts[k]`."""
        backbone = model.backbone
        if type(backbone) in (MLP, Linear):
            return model(View(x, view.edges))
        if type(backbone) is Sage:
            return model.head(self._through_sage(backbone, view, x, picked, hosts)).squeeze(1)
        nodes = len(view.x)
        grown = View(torch.cat([view.features(), x]), self._grown(view.edges, picked, hosts))
        return model(grown, torch.arange(nodes, nodes + len(x), device=x.device))

    def _through_sage(
        self, sage: Sage, view: View, x: Tensor, picked: np.ndarray, hosts: np.ndarray
    ) -> Tensor:
        """The real nodes need the first layer only, which their stored product serves."""
        weights, at = self.structure.tensor(picked).to(x.dtype), self.structure.tensor(hosts)
        counts = torch.segment_reduce(weights, "sum", offsets=self._pattern.offsets)
        degrees = 1 + select(counts, at)[:, None]

        def layer(conv: SageLayer, real: Tensor, virtual: Tensor) -> Tensor:
            means = (select(_Gather.apply(real, weights, self._pattern), at) + virtual) / degrees
            return F.normalize(conv.neighbours.linear(means) + conv.own(virtual))

        first = torch.cat([sage.first(view), layer(sage.first, view.features(), x)])
        return layer(sage.second, *sage.between(first).split([len(view.x), len(x)]))

    def _grown(self, edges: Edges, picked: np.ndarray, hosts: np.ndarray) -> Edges:
        """The whole graph with the virtual nodes: linked both ways, and one way dropped."""
        links = self.candidates.copy()
        links.data = picked.copy()
        links.eliminate_zeros()
        links = links[hosts]
        loops = sparse.eye_array(links.shape[0], dtype=bool, format="csr")
        both = sparse.block_array([[self._real, links.T.tocsr()], [links, loops]], format="csr")
        nodes = links.shape[1]
        lost = both.indices[: both.indptr[nodes]] >= nodes
        lost[~lost] = ~edges.kept.cpu().numpy()
        adjacency = Adjacency(both.indptr.astype(np.int32), both.indices.astype(np.int32))
        return Edges(Structure(adjacency, self.structure.device), np.flatnonzero(lost))


class _Gather(torch.autograd.Function):
    """For each virtual node, the weighted sum of its candidates' rows."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, pattern: Pattern) -> Tensor:
        ctx.weights, ctx.pattern = weights, pattern
        return pattern.multiply(x.detach(), weights)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        transposed = ctx.pattern.transposed
        return transposed.multiply(grad, transposed.inherit(ctx.weights)), None, None
