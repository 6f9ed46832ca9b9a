"""Virtual nodes: each listens to some neighbours of one real node, and no node listens to it."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from fairsweep.backbones.base import Model
from fairsweep.backbones.layers import SageLayer
from fairsweep.backbones.sage import Sage
from fairsweep.data.adjacency import Adjacency
from fairsweep.graph.devices import is_accelerator
from fairsweep.graph.edges import Edges, Structure
from fairsweep.graph.pattern import Pattern, select, weighted_product
from fairsweep.graph.view import View


class VirtualNodes:
    """One for each of the real `rows`. Like every node, it has a self-loop."""

    def __init__(self, structure: Structure, rows: np.ndarray) -> None:
        self.structure, self._real = structure, structure.adjacency.valued
        nodes = structure.adjacency.nodes
        loops = sparse.eye_array(nodes, dtype=self._real.dtype, format="csr")
        self.candidates = links = self._real[rows] - loops[rows]
        links.sort_indices()
        self.weights = None if structure.weights is None else structure.tensor(links.data)
        self._sizes = np.diff(links.indptr)
        self.sizes = structure.tensor(self._sizes).long()
        self.pattern = Pattern(links.indptr, links.indices, nodes, structure.device)
        self.own_rows = nodes + torch.arange(len(rows), device=structure.device)

    def pick(self, counts: Tensor, rng: np.random.Generator) -> Tensor:
        """Mark so many of each node's candidates with a one, uniformly and without replacement."""
        if is_accelerator(self.structure.device):
            picked = self._pick_by_shuffling(counts)
        else:
            picked = torch.from_numpy(self._pick_by_drawing(counts.numpy(), rng))
        return picked.to(torch.get_default_dtype())

    def _pick_by_shuffling(self, counts: Tensor) -> Tensor:
        owners = self.pattern.targets
        keys = torch.rand(len(owners), dtype=torch.float64, device=owners.device)
        shuffled = keys.add_(owners, alpha=2).argsort()  # each stays among its owner's
        return shuffled < select(self.pattern.offsets[:-1] + counts, owners)

    def _pick_by_drawing(self, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """It draws those to take or those to leave, whichever are fewer, and repeats again."""
        leave = 2 * counts > self._sizes
        wanted = np.where(leave, self._sizes - counts, counts)
        starts, sizes = self.candidates.indptr[:-1].repeat(wanted), self._sizes.repeat(wanted)
        drawn = np.zeros(self.candidates.nnz, dtype=bool)
        winner = np.empty(len(drawn), dtype=np.int32)
        while len(starts):
            places = (rng.random(len(starts)) * sizes).astype(np.intp) + starts
            turns = np.arange(len(places), dtype=np.int32)
            winner[places] = turns
            again = np.flatnonzero((winner.take(places) != turns) | drawn.take(places))
            drawn[places] = True
            starts, sizes = starts.take(again), sizes.take(again)
        return drawn ^ leave.repeat(self._sizes)

    def scores(self, model: Model, view: View, x: Tensor, picked: Tensor, hosts: Tensor) -> Tensor:
        """Virtual node k has the features `x[k]`, and the `picked` neighbours of `hosts[k]`."""
        backbone = model.backbone
        if backbone.needs == "features":
            return model(View(x, view.edges))
        if backbone.needs == "edges":
            edges = self._grown(view.edges, picked.cpu().numpy() > 0, hosts.cpu().numpy())
            return model(View(torch.cat([view.features(), x]), edges), self.own_rows)
        summed = _Summed(self, view.edges, picked, hosts)
        if type(backbone) is Sage:
            return model.task.scores(model.head(_through_sage(backbone, view, x, summed)))
        return model(View(torch.cat([view.features(), x]), summed), self.own_rows)

    def _grown(self, edges: Edges, picked: np.ndarray, hosts: np.ndarray) -> Edges:
        """The whole graph with the virtual nodes: linked both ways, and one way dropped."""
        links = self.candidates.copy()
        links.data *= picked
        links.eliminate_zeros()
        links = links[hosts]
        loops = sparse.eye_array(links.shape[0], dtype=links.dtype, format="csr")
        both = sparse.block_array([[self._real, links.T.tocsr()], [links, loops]], format="csr")
        nodes = links.shape[1]
        lost = both.indices[: both.indptr[nodes]] >= nodes
        lost[~lost] = ~edges.kept.cpu().numpy()
        adjacency = Adjacency.from_matrix(both)
        return Edges(Structure(adjacency, self.structure.device), np.flatnonzero(lost))


class _Summed(Edges):
    """The grown graph for a backbone that only sums over edges, which needs no new structure."""

    def __init__(self, virtual: VirtualNodes, real: Edges, picked: Tensor, hosts: Tensor) -> None:
        self.virtual, self.real, self.picked, self.hosts = virtual, real, picked, hosts
        if virtual.weights is None:
            heard = select(virtual.pattern.count(picked), hosts)[:, None].to(picked.dtype)
        else:
            self.picked = picked * virtual.weights
            heard = select(virtual.pattern.add_up(self.picked), hosts)
        self.own_degree = 1 + heard
        self.degree = torch.cat([real.degree, self.own_degree])

    def total(self, x: Tensor, rows: Tensor | None) -> Tensor:
        real, own = x.tensor_split([len(self.real.degree)])
        if rows is self.virtual.own_rows:
            return self.own_total(real, own)
        return select(torch.cat([self.real.total(real, None), self.own_total(real, own)]), rows)

    def own_total(self, real: Tensor, own: Tensor) -> Tensor:
        return select(weighted_product(self.virtual.pattern, self.picked, real), self.hosts) + own


def _through_sage(sage: Sage, view: View, x: Tensor, edges: _Summed) -> Tensor:
    """The real nodes need the first layer only, which their stored product serves."""

    def layer(conv: SageLayer, real: Tensor, own: Tensor) -> Tensor:
        means = edges.own_total(real, own) / edges.own_degree
        return F.normalize(conv.neighbours.linear(means) + conv.own(own))

    first = torch.cat([sage.first(view), layer(sage.first, view.features(), x)])
    return layer(sage.second, *sage.between(first).split([len(view.x), len(x)]))
