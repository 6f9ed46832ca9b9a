"""Where a sparse matrix has entries, and its product with a dense one."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from fairsweep.graph.compiled import POSITIONS, compiled
from fairsweep.graph.devices import is_accelerator
from fairsweep.graph.memo import Memo

PIECE = 64  # a GPU adds a row's entries one after another, so a hub's row is cut into pieces


class Rows(NamedTuple):
    """Compressed rows on a device."""

    offsets: Tensor
    sources: Tensor

    def multiply(self, x: Tensor, values: Tensor | None = None) -> Tensor:
        """An embedding bag is the sparse product under another name, and torch's fastest kernel."""
        return F.embedding_bag(
            self.sources,
            x.contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=values,
            include_last_offset=True,
        )


class Pattern:
    """`Rows`, with their transpose and their subsets, each worked out once on the CPU."""

    def __init__(
        self,
        offsets: np.ndarray,
        sources: np.ndarray,
        columns: int,
        device: torch.device,
        origins: np.ndarray | None = None,
    ) -> None:
        """`origins` holds each entry's position in the pattern that this one is derived from."""
        self._arrays, self._origins = (sources, offsets), origins
        self.offsets, self.sources = (torch.as_tensor(a, device=device) for a in (offsets, sources))
        self.shape = len(offsets) - 1, columns
        self._blocks: Memo[Pattern] = Memo()
        self._has_hubs = is_accelerator(device) and np.diff(offsets).max(initial=0) > 2 * PIECE

    def multiply(self, x: Tensor, values: Tensor | None = None) -> Tensor:
        """A X, with `values` (or ones) as A's entries."""
        if not self._has_hubs:
            return Rows(self.offsets, self.sources).multiply(x, values)
        pieces, rows = self._pieces
        return rows.multiply(pieces.multiply(x, values))

    def count(self, marked: Tensor) -> Tensor:
        """How many entries of each row are marked, by one or by true."""
        return count_between(marked, self.offsets)

    def add_up(self, values: Tensor) -> Tensor:
        """Each row's sum of one value per entry, as a column."""
        return self.multiply(values.new_ones(self.shape[1], 1), values)

    def only(self, rows: Tensor | None) -> "Pattern":
        """These rows alone. The result is kept for as long as the tensor `rows` stays as it is."""
        if rows is None:
            return self
        return self._blocks.get(rows, lambda: self._derived(self._numbered()[rows.cpu().numpy()]))

    def part(self, positions: np.ndarray) -> "Pattern":
        """The entries at these ascending positions, except those on the diagonal."""
        arrays = (np.asarray(array, dtype=np.int32) for array in (positions, *self._arrays))
        return Pattern(*_off_diagonal(*arrays), self.shape[1], self.sources.device)

    @cached_property
    def transposed(self) -> "Pattern":
        return self._derived(self._numbered().T.tocsr())

    @cached_property
    def targets(self) -> Tensor:
        """Each entry's row."""
        return torch.repeat_interleave(self.offsets.diff(), output_size=len(self.sources))

    def inherit(self, values: Tensor) -> Tensor:
        """This pattern's share of one value per entry of the pattern that it is derived from."""
        return values if self._origins is None else values.index_select(0, self._origins_here)

    @cached_property
    def _origins_here(self) -> Tensor:
        return torch.as_tensor(self._origins, device=self.sources.device)

    @cached_property
    def _pieces(self) -> tuple[Rows, Rows]:
        """The entries of each piece, and the pieces of each row."""
        offsets = self._arrays[1]
        cuts = np.union1d(offsets, np.arange(0, offsets[-1], PIECE))
        starts, firsts, numbers = (
            torch.as_tensor(array, dtype=self.sources.dtype, device=self.sources.device)
            for array in (cuts, cuts.searchsorted(offsets), np.arange(len(cuts) - 1))
        )
        return Rows(starts, self.sources), Rows(firsts, numbers)

    def _numbered(self) -> sparse.csr_array:
        positions = np.arange(len(self.sources), dtype=np.int32)
        return sparse.csr_array((positions, *self._arrays), shape=self.shape)

    def _derived(self, matrix: sparse.csr_array) -> "Pattern":
        device = self.sources.device
        return Pattern(matrix.indptr, matrix.indices, matrix.shape[1], device, matrix.data)


@compiled(POSITIONS, POSITIONS, POSITIONS)
def _off_diagonal(
    positions: np.ndarray, sources: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    starts, chosen = np.zeros(len(offsets), dtype=np.int32), np.empty(len(positions), np.int32)
    word = np.uint64  # an unsigned index needs no check of its sign
    for place in range(len(positions)):  # in a loop of their own, the reads overlap
        chosen[place] = sources[word(positions[place])]
    at = found = word(0)
    for row in range(len(offsets) - 1):
        end = offsets[row + 1]
        while at < word(len(positions)) and positions[at] < end:
            if chosen[at] != row:
                chosen[found] = chosen[at]
                found += word(1)
            at += word(1)
        starts[row + 1] = found
    return starts, chosen[:found]


def weighted_product(pattern: Pattern, weights: Tensor, x: Tensor) -> Tensor:
    """`pattern.multiply`, with a fast gradient in `x` and none in the weights."""
    return _WeightedProduct.apply(x, weights, pattern)


class _WeightedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weights: Tensor, pattern: Pattern) -> Tensor:
        ctx.weights, ctx.pattern = weights, pattern
        return pattern.multiply(x.detach(), weights)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        transposed = ctx.pattern.transposed
        return transposed.multiply(grad, transposed.inherit(ctx.weights)), None, None


def count_between(marked: Tensor, offsets: Tensor) -> Tensor:
    return F.pad(marked.cumsum(0, dtype=torch.int32), (1, 0)).index_select(0, offsets).diff()


def select(x: Tensor, rows: Tensor | None) -> Tensor:
    return x if rows is None else x.index_select(0, rows)
