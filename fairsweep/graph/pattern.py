"""Where a sparse matrix has entries, and its product with a dense one."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor
from torch.utils.weak import WeakTensorKeyDictionary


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
        self._blocks = WeakTensorKeyDictionary()

    def multiply(self, x: Tensor, values: Tensor | None = None) -> Tensor:
        """A X, with `values` (or ones) as A's entries."""
        return Rows(self.offsets, self.sources).multiply(x, values)

    def only(self, rows: Tensor | None) -> "Pattern":
        """These rows alone. The result is kept for as long as the tensor `rows` lives."""
        if rows is None:
            return self
        if rows not in self._blocks:
            self._blocks[rows] = self._derived(self._numbered()[rows.cpu().numpy()])
        return self._blocks[rows]

    @cached_property
    def transposed(self) -> "Pattern":
        return self._derived(self._numbered().T.tocsr())

    @cached_property
    def targets(self) -> Tensor:
        """Each entry's row."""
        return torch.repeat_interleave(self.offsets.diff(), output_size=len(self.sources))

    def inherit(self, values: Tensor) -> Tensor:
        """This pattern's share of one value per entry of the pattern that it is derived from."""
        if self._origins is None:
            return values
        return values.index_select(0, torch.as_tensor(self._origins, device=values.device))

    def _numbered(self) -> sparse.csr_array:
        positions = np.arange(len(self.sources), dtype=np.int32)
        return sparse.csr_array((positions, *self._arrays), shape=self.shape)

    def _derived(self, matrix: sparse.csr_array) -> "Pattern":
        device = self.sources.device
        return Pattern(matrix.indptr, matrix.indices, matrix.shape[1], device, matrix.data)


def select(x: Tensor, rows: Tensor | None) -> Tensor:
    return x if rows is None else x.index_select(0, rows)
