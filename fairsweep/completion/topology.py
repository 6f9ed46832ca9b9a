"""DeepWalk in its matrix-factorisation form (Qiu et al., 2018), on sampled walks."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import sparse

from fairsweep.data.adjacency import Adjacency
from fairsweep.files import array_digest, atomic, digest
from fairsweep.provenance import code_digest

WINDOW = 5
WALK_LENGTH = 10
WALKS = 200_000  # in all, but from 1 to MOST_WALKS from each node
MOST_WALKS = 200
POWER_ITERATIONS = 3
HOPS = 3  # how far a new node looks for one that has an embedding


def topology(adjacency: Adjacency, width: int, seed: int, cache: Path | None) -> np.ndarray:
    """One vector per node. They depend on the edges alone, so every run on a graph shares them."""
    if cache is None:
        return deepwalk(adjacency, width, seed)
    edges = array_digest(*adjacency.arrays.values())
    path = cache / f"topology-{digest(edges, width, seed, code_digest(__name__))}.npy"
    with suppress(OSError, ValueError, EOFError):  # absent, or cut short
        return np.load(path)
    with atomic(path) as scratch:
        np.save(scratch, deepwalk(adjacency, width, seed))
    return np.load(path)


def deepwalk(adjacency: Adjacency, width: int, seed: int) -> np.ndarray:
    """Factorise the positive pointwise mutual information of nodes that walks visit together."""
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    rng = np.random.default_rng(seed)
    matrix = _visits_together(adjacency, rng)
    totals = matrix.sum(1)
    matrix.data *= totals.sum() / totals.repeat(np.diff(matrix.indptr)) / totals[matrix.indices]
    matrix.data = np.log(matrix.data.clip(min=1))
    matrix.eliminate_zeros()
    with threadpool_limits(1):  # so that a cached copy is the same whoever made it
        left, values, _ = randomized_svd(
            matrix,
            min(width, adjacency.nodes),
            n_iter=POWER_ITERATIONS,
            random_state=rng.integers(2**32),
        )
    vectors = np.pad(left * np.sqrt(values), ((0, 0), (0, width - len(values))))
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-6)).astype(np.float32)


def _visits_together(adjacency: Adjacency, rng: np.random.Generator) -> sparse.csr_array:
    nodes = adjacency.nodes
    steps = [np.arange(nodes, dtype=np.int32).repeat(np.clip(WALKS // nodes, 1, MOST_WALKS))]
    while len(steps) < WALK_LENGTH:
        steps.append(adjacency.sources[_step(adjacency, steps[-1], rng)])
    walks, counts = np.stack(steps), sparse.csr_array((nodes, nodes), dtype=np.float32)
    for apart in range(1, WINDOW + 1):
        ends = walks[:-apart].ravel(), walks[apart:].ravel()
        counts += sparse.csr_array((np.ones(len(ends[0]), np.float32), ends), shape=counts.shape)
    return counts + counts.T


def _step(adjacency: Adjacency, here: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One entry of each of these nodes, as likely as it is heavy."""
    starts, ends = adjacency.offsets[here], adjacency.offsets[here + 1]
    if adjacency.weights is None:
        return starts + rng.integers(ends - starts)
    so_far = np.insert(adjacency.weights.cumsum(dtype=float), 0, 0)
    drawn = so_far.searchsorted(rng.uniform(so_far[starts], so_far[ends]), "right") - 1
    return drawn.clip(max=ends - 1)


def carried_over(vectors: np.ndarray, positions: np.ndarray, adjacency: Adjacency) -> np.ndarray:
    """Vectors for another graph, whose nodes have these `positions` in `vectors`, or -1.

    A new node points the way that its neighbours do. With none in reach it gets zeros, under
    which attention is even.
    """
    placed = positions >= 0
    carried = np.where(placed[:, None], vectors[positions], np.float32(0))
    links = adjacency.valued
    links.data = links.data.astype(np.float32)
    for _ in range(HOPS):
        rows = np.flatnonzero(~placed)
        totals = links[rows] @ carried
        lengths = np.linalg.norm(totals, axis=1, keepdims=True)
        carried[rows] = totals / np.maximum(lengths, 1e-6)
        placed[rows] = lengths[:, 0] > 0
    return carried
