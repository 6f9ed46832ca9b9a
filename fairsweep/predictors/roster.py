"""Tell new people from those of the training table, without keeping anyone's id."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fairsweep.data.dataset import Dataset
from fairsweep.files import array_digest


class Roster(BaseModel):
    """The rows of the training table, test people included."""

    size: int
    digest: str  # of all their ids together, in any order

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        size = len(dataset.ids)
        if dataset.encoding.get("edge_only_nodes"):  # those come last, and have no rows
            size = int(np.flatnonzero(~dataset.bare)[-1]) + 1
        return cls(size=size, digest=_digest(dataset.ids[:size]))

    def newcomers(self, ids: np.ndarray) -> np.ndarray | None:
        """Whether each row was added below or above those. None for any other table."""
        for members in (slice(self.size), slice(-self.size, None)):
            if _digest(ids[members]) == self.digest:
                new = np.ones(len(ids), dtype=bool)
                new[members] = False
                return new
        return None


def _digest(ids: np.ndarray) -> str:
    return array_digest(np.sort(pd.util.hash_array(ids.astype(str).astype(object))))
