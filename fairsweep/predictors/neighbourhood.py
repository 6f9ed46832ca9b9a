"""Cut out what a predictor can see of the stored graph, once newcomers have joined it."""

import numpy as np
from scipy import sparse

from fairsweep.data.adjacency import Adjacency


def cut_out(
    stored: Adjacency, added: Adjacency, rows: np.ndarray, hops: int | None
) -> tuple[np.ndarray, Adjacency]:
    """The nodes within `hops` of the `rows`, in order, and their links in both graphs together.

    `added` begins with the stored nodes, and its weights replace theirs. Links that lead further go
    to one more node at the end, which no score of the `rows` depends on. So each node keeps its
    degree, however that is read.
    """
    before, after = stored.valued, added.valued
    before.resize(after.shape)

    def links(nodes: np.ndarray) -> sparse.csr_array:
        old, new = before[nodes], after[nodes]
        return (old if stored.weights is None else old - old.multiply(new > 0)) + new

    reached = np.full(added.nodes, hops is None)
    reached[rows] = True
    for _ in range(hops or 0):
        nodes = np.flatnonzero(reached)
        reached[links(nodes).indices] = True
        if reached.sum() == len(nodes):
            break
    nodes = np.flatnonzero(reached)
    block, renumbered = links(nodes), np.full(added.nodes, len(nodes), dtype=np.int32)
    renumbered[nodes] = np.arange(len(nodes))
    offsets, sources = block.indptr.astype(np.int32), renumbered[block.indices]
    weights = None if stored.weights is None else block.data
    if sources.max() < len(nodes):
        return nodes, Adjacency(offsets, sources, added.symmetric, weights)
    weights = None if weights is None else np.append(weights, np.float32(1))
    offsets, sources = np.append(offsets, offsets[-1:] + 1), np.append(sources, sources.max())
    return nodes, Adjacency(offsets, sources, symmetric=False, weights=weights)
