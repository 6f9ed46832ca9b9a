"""Nodes without attributes: which ones `dataset.missing_rate` hides, and what stands in."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from fairsweep.components import Seed
from fairsweep.data.dataset import Source, observed_mean
from fairsweep.errors import UserError

BLOCKS = 4
STREAM = 0x68696465  # keeps the draw apart from what a method draws from the same seed


@dataclass(kw_only=True)
class HidingSource(Source):
    """A source that can hide whole attribute vectors. It does so before it fits anything."""

    missing_rate: Annotated[float, Field(ge=0, lt=1, allow_inf_nan=False)]
    missing_seed: Seed | None  # where this is null, a job passes each run's seed

    def hidden(self, nodes: int) -> np.ndarray:
        """The same share of each quarter of the rows. A higher rate hides a superset."""
        rng = np.random.default_rng([self.missing_seed or 0, STREAM])
        hidden = np.zeros(nodes, dtype=bool)
        if self.missing_rate:
            for block in np.array_split(np.arange(nodes), BLOCKS):
                count = math.ceil(round(self.missing_rate * len(block), 9))
                hidden[rng.permutation(block)[:count]] = True
            if hidden.all():
                raise UserError(f"dataset.missing_rate={self.missing_rate} hides every node")
        return hidden


def spread_out(
    rows: np.ndarray, observed: np.ndarray, mean: np.ndarray | None = None
) -> np.ndarray:
    """A row for every node: the observed nodes' `rows`, and for the others `mean`, or theirs."""
    if observed.all():
        return rows
    x = np.zeros((len(observed), rows.shape[1]), dtype=rows.dtype)
    x[observed] = rows
    x[~observed] = observed_mean(x, observed) if mean is None else mean
    return x
