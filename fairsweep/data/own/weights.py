"""The weights of an edge table: one for each pair, in a unit that a model keeps."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fairsweep.components import Positive
from fairsweep.data.own.numbers import numbers
from fairsweep.data.own.table import Table
from fairsweep.errors import UserError

Repeats = Literal["sum", "mean", "max"]
HEAVIEST = 1e30
LIGHTEST = 1e-12  # in units. Single precision would lose a lighter link
USUAL, WILD = 0.99, 100  # a weight counts as at most so many times that quantile
ROUNDING = 1e-5  # by which one weight, written twice, may differ


@dataclass(frozen=True, eq=False)
class Links:
    """Distinct pairs of row numbers, with their weights as the table gives them."""

    pairs: np.ndarray
    weights: np.ndarray

    @classmethod
    def read(cls, table: Table, column: str, pairs: np.ndarray, repeats: Repeats | None) -> Self:
        """From the `pairs` of the table's rows. A node's link to itself is left out."""
        weights, others = read_weights(table, column), pairs[0] != pairs[1]
        low, high = np.sort(pairs, axis=0).astype(np.int64)
        codes, keys = pd.factorize((low << 32 | high)[others])
        by_pair = pd.Series(weights[others]).groupby(codes)
        combined = by_pair.agg(repeats or "max").to_numpy()
        if not repeats:
            unclear = by_pair.min().to_numpy() < (1 - ROUNDING) * combined
            turns = np.bincount(2 * codes + (pairs[0] < pairs[1])[others], minlength=2 * len(keys))
            unclear |= turns.reshape(-1, 2).max(1) > 1
            if unclear.any():
                others[others] = codes == unclear.argmax()
                _refuse_repeats(table, column, others, int(unclear.sum()))
        return cls(np.stack([keys >> 32, keys & 0xFFFFFFFF]), combined)


class Weighting(BaseModel):
    """The mean link weighs 1, as a node's self-loop does, so the column's own unit is no matter."""

    column: str
    repeats: Repeats | None
    unit: Positive
    limit: Positive

    @classmethod
    def fit(cls, column: str, repeats: Repeats | None, links: Links, present: np.ndarray) -> Self:
        """To the links among the `present` nodes."""
        weights = links.weights[present[links.pairs].all(0) & (links.weights > 0)]
        if not len(weights):
            raise UserError(
                f"dataset.edge_weight={column}: no link outside the test split weighs above zero"
            )
        limit = WILD * float(np.quantile(weights, USUAL, method="lower"))
        unit = float(weights.clip(max=limit).mean())
        return cls(column=column, repeats=repeats, unit=unit, limit=limit)

    def scaled(self, weights: np.ndarray) -> np.ndarray:
        scaled = (weights.clip(max=self.limit) / self.unit).clip(min=LIGHTEST)
        return np.where(weights > 0, scaled, 0).astype(np.float32)


def read_weights(table: Table, column: str) -> np.ndarray:
    weights, stray = numbers(table.with_missing([]), column)
    remedy = "Give each link a weight, or delete its row."
    table.refuse(stray, column, "has weights that are no numbers", remedy)
    table.refuse(np.isnan(weights), column, "has empty weights", remedy)
    table.refuse(
        weights < 0,
        column,
        "has negative weights",
        "A weight says how much two people's link counts, and 0 means no link.",
    )
    table.refuse(
        weights > HEAVIEST, column, f"has weights beyond {HEAVIEST:g}", "Use a larger unit."
    )
    return weights


def _refuse_repeats(table: Table, column: str, first: np.ndarray, pairs: int) -> None:
    remedy = "A link has no direction, and one weight. Keep one row for each pair"
    if table.dialect.prefix == "dataset.":
        remedy += ", or say how its rows combine: dataset.edge_repeats=sum, mean or max"
    problem = f"gives {pairs:,} pair{'s' * (pairs > 1)} more than one weight, as in"
    table.refuse(first, column, problem, f"{remedy}.")
