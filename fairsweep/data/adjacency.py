"""The fixed structure of a graph."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from fairsweep.errors import UserError

MAX_ENTRIES = 2**31 - 1  # positions are 32-bit


@dataclass(frozen=True, eq=False)
class Adjacency:
    """A symmetric matrix with one self-loop per node, as compressed sparse rows.

    Entry `e` carries a message from node `sources[e]` to node `targets[e]`.
    """

    offsets: np.ndarray
    sources: np.ndarray
    symmetric: bool = True  # always so in training; a graph to be scored may have one-way links

    @classmethod
    def from_pairs(cls, pairs: np.ndarray, nodes: int) -> Self:
        """Build from a 2 x E array of row numbers, in either direction, repeats allowed."""
        if 2 * pairs.shape[1] + nodes > MAX_ENTRIES:
            raise UserError(f"{pairs.shape[1]:,} edges are more than the limit of one billion")
        ones = np.ones(pairs.shape[1], dtype=bool)
        links = sparse.csr_array((ones, tuple(pairs.astype(np.int32))), shape=(nodes, nodes))
        matrix = links + links.T + sparse.eye_array(nodes, dtype=bool, format="csr")
        matrix.sort_indices()
        return cls(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32))

    def muted(self, nodes: np.ndarray) -> Self:
        """With the marked nodes receiving messages as before, and sending none to others."""
        kept = ~nodes[self.sources] | (self.sources == self.targets)
        offsets = np.insert(kept.cumsum(dtype=np.int32), 0, 0)[self.offsets]
        return type(self)(offsets, self.sources[kept], symmetric=False)

    @property
    def nodes(self) -> int:
        return len(self.offsets) - 1

    @property
    def entries(self) -> int:
        return len(self.sources)

    @property
    def edges(self) -> int:
        """Undirected edges, without self-loops."""
        return (self.entries - self.nodes) // 2

    @property
    def matrix(self) -> sparse.csr_array:
        """Of booleans. It shares its positions with this adjacency, so never change it in place."""
        entries = (np.ones(self.entries, dtype=bool), self.sources, self.offsets)
        return sparse.csr_array(entries, shape=(self.nodes, self.nodes))

    @cached_property
    def fingerprint(self) -> str:
        hasher = hashlib.sha256(self.offsets.tobytes())
        hasher.update(self.sources.tobytes())
        return hasher.hexdigest()[:16]

    @cached_property
    def targets(self) -> np.ndarray:
        return np.repeat(np.arange(self.nodes, dtype=np.int32), np.diff(self.offsets))

    def same_group(self, groups: np.ndarray) -> np.ndarray:
        """For each entry, whether the groups of both ends are known and equal."""
        at_source = groups[self.sources]
        return (at_source == groups[self.targets]) & (at_source >= 0)
