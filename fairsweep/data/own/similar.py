"""The user's list of similar pairs, which is read as an edge list is."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fairsweep.data.graphs import as_edge_list
from fairsweep.data.own.discards import require_one_kind
from fairsweep.data.own.ends import find_ends
from fairsweep.data.own.links import read_pairs
from fairsweep.data.own.numbers import numbers
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Table, key, listed, typed
from fairsweep.errors import UserError

SETTING = "dataset.similar_columns"
WEIGHTS = ("weight", "similarity")  # any other column may as well be a distance


class SimilarPairs(NamedTuple):
    table: Table
    columns: list[str]  # the two people, and perhaps a weight

    @classmethod
    def read(cls, source: Input, names: Sequence[str] | None, nodes: Table, ids: pd.Series) -> Self:
        try:
            table = read_table(as_edge_list(source, ids), nodes.dialect, names or (), "edges")
            if not isinstance(source, str | Path):
                table = replace(table, name="similar_pairs")
            table, ends = find_ends(table, ids, names and names[:2], edge_only_nodes=False)
            if not len(table):
                raise UserError(f"{table.name} holds no pair")
            if names:
                return cls(table, [*ends, *(table.find(name, SETTING) for name in names[2:])])
            require_one_kind(table, ends, ids)
        except UserError as error:
            reason = str(error).replace("dataset.edge_columns", SETTING)
            raise UserError(f"dataset.similar_pairs: {reason}") from error.__cause__
        others = [column for column in table.columns if column not in ends]
        weights = [column for column in others if key(column) in WEIGHTS]
        if others and len(weights) != 1:
            raise UserError(
                f"{table.name} also has the column {listed(others)}. If that grows with "
                f"similarity, add {typed(SETTING, [*ends, (weights or others)[-1]])}. To weigh all "
                f"pairs alike, add {typed(SETTING, ends)}."
            )
        return cls(table, ends + weights)

    def matrix(self, ids: pd.Series, nodes: str) -> sparse.csr_array:
        """Symmetric. A pair that is listed again, in either order, has its largest weight."""
        remedy = "Add these people, or delete these pairs."
        pairs, _ = read_pairs(self.table, self.columns[:2], ids, nodes, False, remedy)
        weights = self._weights()
        kept = (pairs[0] != pairs[1]) & (weights > 0)
        if not kept.any():
            raise UserError(f"{self.table.name} pairs no two people with a weight above 0")
        largest = pd.Series(weights[kept]).groupby([*np.sort(pairs[:, kept], 0)]).max()
        ends = tuple(largest.index.get_level_values(end) for end in (0, 1))
        upper = sparse.csr_array((largest.to_numpy(), ends), shape=(len(ids), len(ids)))
        return upper + upper.T

    def _weights(self) -> np.ndarray:
        if len(self.columns) == 2:
            return np.ones(len(self.table))
        weights, _ = numbers(self.table, self.columns[2])
        self.table.refuse(
            ~(weights >= 0),
            self.columns[2],
            "should hold a similarity of 0 or more",
            "Correct or delete these pairs.",
        )
        return weights

    def account(self, matrix: sparse.csr_array) -> str:
        weighted = "".join(f", weighted by {column}" for column in self.columns[2:])
        rows = f"{len(self.table):,} rows of {self.table.name}"
        return f"{matrix.nnz // 2:,} pairs from {rows}{weighted}"
