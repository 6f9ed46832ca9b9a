"""The part of the graph that one epoch of completion sees."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairsweep.completion.network import Links
from fairsweep.graph.devices import is_accelerator
from fairsweep.graph.graph import Graph
from fairsweep.graph.pattern import count_between

NEIGHBOURS = 8  # a node keeps about this many at most, which bounds an epoch's cost
SIZE_STEP = 128


class Batch(NamedTuple):
    hidden: Tensor  # rows of the graph, completed as if they had no attributes
    asking: Tensor  # those, and then any number of rows that own nothing but padding
    rows: Tensor  # to encode
    shown: Tensor  # positions in `rows`, to reconstruct
    known: Tensor  # positions in `rows`, for the adversary
    owners: Tensor  # of each link: an ascending position in `asking`
    sources: Tensor  # of each link: a position in `rows`
    weights: Tensor | None  # of each link


class Batches:
    """Samples `size` nodes of `pool` and hides a share of them. All rows have attributes."""

    def __init__(
        self,
        graph: Graph,
        rng: np.random.Generator,
        pool: np.ndarray,
        known: np.ndarray,
        size: int,
        hidden_share: float,
        dropout: float,
    ) -> None:
        self.graph, self.rng, self.pool, self.known = graph, rng, pool, known
        self.size, self.known_size = min(size, len(pool)), min(size, len(known))
        self.count, self.dropout = min(math.ceil(hidden_share * self.size), self.size - 1), dropout

    def draw(self, with_known: bool) -> Batch:
        if is_accelerator(self.graph.device):
            return self._of_fixed_shape(with_known)
        sample = self.rng.choice(self.pool, self.size, replace=False)
        links = self._links(sample[: self.count], self.dropout)
        known = self.known[:0]
        if with_known:
            known = self.rng.choice(self.known, self.known_size, replace=False)
        return self._compact(sample[: self.count], sample[self.count :], known, links)

    def of_held_out(self, rows: np.ndarray) -> Batch:
        return self._compact(rows, rows, self.known[:0], self._links(rows, dropout=0.0))

    def _links(self, hidden: np.ndarray, dropout: float) -> Links:
        usable = self.graph.observed.copy()
        usable[hidden] = False
        links = Links.into(hidden, self.graph.structure.adjacency, usable)
        chances = _chances(np.bincount(links.owners)[links.owners], dropout)
        return links.only(self.rng.random(len(chances)) < chances)

    def _compact(
        self, hidden: np.ndarray, shown: np.ndarray, known: np.ndarray, links: Links
    ) -> Batch:
        """Each row is encoded once."""
        rows, places = np.unique(np.concatenate([shown, known, links.sources]), return_inverse=True)
        *first, sources = np.split(places, np.cumsum([len(shown), len(known)]))
        arrays = hidden, hidden, _rounded_up(rows), *first, links.owners, sources
        weights = None if links.weights is None else self.graph.tensor(links.weights)
        return Batch._make([*map(self.graph.structure.tensor, arrays), weights])

    def _of_fixed_shape(self, with_known: bool) -> Batch:
        """Each link has a row of its own, and there are more places than links will ever fill."""
        pool, known, observed, slots, places = self._constants
        whole, count = self.graph.structure.rows, self.count
        hidden, shown = _sample(pool, self.size).tensor_split([count])
        known = _sample(known, self.known_size) if with_known else known[:0]

        offsets = F.pad(self.graph.structure.degree[hidden].cumsum(0), (1, 0))
        owners = torch.searchsorted(offsets[1:-1], slots, right=True)
        entries = slots + (whole.offsets[hidden] - offsets[:-1])[owners]
        sources = whole.sources[entries.clamp_(max=len(whole.sources) - 1)]
        usable = observed.index_fill(0, hidden, False)[sources] & (slots < offsets[-1])
        chances = _chances(count_between(usable, offsets), self.dropout)[owners]
        so_far = (usable & (torch.rand_like(chances) < chances)).cumsum(0)
        taken = torch.searchsorted(so_far, places, right=True).clamp_(max=len(slots) - 1)

        rows = torch.cat([shown, known, sources[taken]])
        positions = torch.arange(len(rows), device=rows.device)
        shown, known, last = positions.split([len(shown), len(known), len(places)])
        owners = torch.where(places < so_far[-1], owners[taken], count + places)
        asking, weights = F.pad(hidden, (0, len(places))), self.graph.structure.weights
        weights = None if weights is None else weights[entries[taken]]
        return Batch(hidden, asking, rows, shown, known, owners, last, weights)

    @cached_property
    def _constants(self) -> list[Tensor]:
        degrees = np.diff(self.graph.structure.adjacency.offsets)[self.pool]
        slots, expected = np.sort(degrees)[-self.count :].sum(), NEIGHBOURS * self.count
        places = min(slots, expected + 10 * math.isqrt(expected) + 10)
        arrays = self.pool, self.known, self.graph.observed, np.arange(slots), np.arange(places)
        return [self.graph.structure.tensor(array) for array in arrays]


def _chances(neighbours: Any, dropout: float) -> Any:
    """That a link stays, from an array or a tensor of its owner's usable neighbours."""
    return (NEIGHBOURS / neighbours).clip(max=1 - dropout)


def _sample(rows: Tensor, size: int) -> Tensor:
    return rows[torch.rand(len(rows), device=rows.device).argsort()[:size]]


def _rounded_up(rows: np.ndarray) -> np.ndarray:
    """Many rows get a few repeats, so that sizes recur and `dense` can reuse its set-up."""
    return (
        rows if len(rows) < 8 * SIZE_STEP else np.resize(rows, len(rows) + -len(rows) % SIZE_STEP)
    )
