"""Graphs that link each node to those of its highest personalised PageRank.

Nothing depends on how the nodes are numbered, so newcomers get the links that the whole graph
would give them.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from fairsweep.data.adjacency import Adjacency

RESTART = 0.15
STEPS = 10
TOLERANCE = 1e-4  # a walk ends where it would hand each neighbour a smaller chance than this
MOST_TIED = 100  # or a node's degree, if larger. A place that more nodes share says nothing
BLOCK = 512  # nodes whose walks are held at once

_known: WeakKeyDictionary[Adjacency, dict[tuple[int, ...], list[Adjacency]]] = WeakKeyDictionary()


def nearest(adjacency: Adjacency, sizes: Sequence[int]) -> list[Adjacency]:
    """For each size, a graph in which a node hears from itself and from so many others."""
    if adjacency.twins:
        original, rows = adjacency.twins
        return [each.with_twins(rows) for each in nearest(original, sizes)]
    known, key = _known.setdefault(adjacency, {}), tuple(sizes)
    if key not in known:  # seeds and an ensemble's members share them
        known[key] = _nearest(adjacency, sizes)
    return known[key]


def _nearest(adjacency: Adjacency, sizes: Sequence[int]) -> list[Adjacency]:
    moves, nodes = transitions(adjacency), adjacency.nodes
    most_tied = np.diff(adjacency.offsets).clip(min=MOST_TIED)
    blocks = []
    for start in range(0, nodes, BLOCK):
        rows = np.arange(start, min(start + BLOCK, nodes))
        blocks.append(highest(pagerank(moves, rows), rows, sizes, most_tied[rows]))
    loops = sparse.eye_array(nodes, format="csr")
    matrices = (sparse.vstack(parts, format="csr") + loops for parts in zip(*blocks, strict=True))
    return [Adjacency.from_matrix(each.sorted_indices(), symmetric=False) for each in matrices]


def transitions(adjacency: Adjacency) -> sparse.csr_array:
    """The chance of each step, by the weights and with the self-loops."""
    moves = adjacency.valued
    weights = moves.data.astype(float)
    moves.data = weights / np.add.reduceat(weights, adjacency.offsets[:-1])[adjacency.targets]
    return moves


def pagerank(
    moves: sparse.csr_array, rows: np.ndarray, steps: int = STEPS, tolerance: float = TOLERANCE
) -> sparse.csr_array:
    """These rows of RESTART Σ ((1 - RESTART) P)^t. A step reads 1 / `tolerance` entries per row."""
    least = (tolerance * np.diff(moves.indptr)).astype(np.float32)
    starts = np.ones(len(rows)), rows.astype(np.int32), np.arange(len(rows) + 1, dtype=np.int32)
    walk = sparse.csr_array(starts, shape=(len(rows), moves.shape[1]))
    terms = [walk]
    while walk.nnz and len(terms) <= steps:
        terms.append(whole := walk @ moves)
        kept = np.flatnonzero(_rounded(whole.data) >= least[whole.indices])
        offsets = kept.searchsorted(whole.indptr).astype(np.int32)
        walk = sparse.csr_array((whole.data[kept], whole.indices[kept], offsets), whole.shape)
    fading = [[(1 - RESTART) ** step for step in range(len(terms))]]
    summing = sparse.kron(fading, sparse.eye_array(len(rows)), format="csr")  # in one pass
    return RESTART * (summing @ sparse.vstack(terms, format="csr"))


def highest(
    ranks: sparse.csr_array, rows: np.ndarray, sizes: Sequence[int], most_tied: np.ndarray
) -> list[sparse.csr_array]:
    """For each size, ones at so many of each row's highest others. Ties share the last places."""
    owners = np.arange(len(rows)).repeat(np.diff(ranks.indptr))
    values = np.where(ranks.indices == rows[owners], 0, _rounded(ranks.data))
    tops = np.zeros((len(rows), max(sizes)), dtype=values.dtype)
    for top, own in zip(tops, np.split(values, ranks.indptr[1:-1]), strict=True):
        top[: len(own)] = np.sort(own)[::-1][: len(top)]
    near = (values > 0) & (values >= tops[owners, -1])
    owners, sources, values = owners[near], ranks.indices[near], values[near]
    found = []
    for size in sizes:
        last = tops[owners, size - 1]
        above, tied = (
            np.bincount(owners[marked], minlength=len(rows))
            for marked in (values > last, values == last)
        )
        shares = np.where(tied > most_tied, 0, (size - above) / tied.clip(min=1))
        weights = (values > last) + (values == last) * shares[owners]
        found.append(sparse.csr_array((weights, (owners, sources)), shape=ranks.shape))
        found[-1].eliminate_zeros()
    return found


def _rounded(chances: np.ndarray) -> np.ndarray:
    """So that equal chances stay equal, in whatever order they were added up."""
    return chances.astype(np.float32)
