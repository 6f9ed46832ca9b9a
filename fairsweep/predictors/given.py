"""The edge list that comes with the people to be scored."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairsweep.components import as_list
from fairsweep.data.graphs import as_edge_list
from fairsweep.data.own.discards import require_links, require_one_kind
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.ends import find_ends
from fairsweep.data.own.links import FLOAT, id_text, read_pairs
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Table, key, listed
from fairsweep.data.own.weights import Links
from fairsweep.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class GivenLinks:
    table: Table
    encoding: Encoding
    columns: Sequence[str] | None
    edge_only_nodes: bool
    weight: str | None  # the column, if the model was trained on weights

    @classmethod
    def read(
        cls,
        edges: Input,
        nodes: Table,
        ids: pd.Series,
        encoding: Encoding,
        columns: Sequence[str] | None,
        edge_only_nodes: bool,
        weight: str | None,
    ) -> Self:
        if encoding.weighting:
            weight = weight or encoding.weighting.column
        elif weight:
            raise UserError(
                f"This model was trained without weights, so it cannot use the column {weight}. "
                f"Leave out {nodes.dialect.setting('edge_weight')}."
            )
        table = read_table(as_edge_list(edges, ids, weight), nodes.dialect, columns or (), "edges")
        if len(table.columns) > 2 + bool(weight):
            columns = columns or encoding.edge_columns
        return cls(table, encoding, columns, edge_only_nodes or encoding.edge_only_nodes, weight)

    def pairs(
        self, ids: pd.Series, holder: str, remedy: str
    ) -> tuple[np.ndarray, np.ndarray | None, pd.Series]:
        """As `read_pairs`, with the weights in the model's unit. One of zero is kept."""
        links, ends = self._ends(ids)
        weighting = self.encoding.weighting
        column = self._weight_column(links, ends) if weighting and len(links) else None
        pairs, ids = self._pairs(links, ends, ids, holder, remedy)
        if not (weighting and column):
            return pairs, np.empty(0, dtype=np.float32) if weighting else None, ids
        weighted = Links.read(links, column, pairs, weighting.repeats)
        if wild := int((weighted.weights > weighting.limit).sum()):
            log.warning(
                f"{links.name}, column {column}: {wild:,} links weigh far more than those of "
                f"training, and count as {weighting.limit:g}."
            )
        return weighted.pairs, weighting.scaled(weighted.weights), ids

    def all_ids(self, ids: pd.Series, holder: str) -> pd.Series:
        """With any that only edges name, for a model that reads no links."""
        return self._pairs(*self._ends(ids), ids, holder, "")[1]

    def _ends(self, ids: pd.Series) -> tuple[Table, list[str]]:
        return find_ends(self.table, ids, self.columns, self.edge_only_nodes, self.weight)

    def _weight_column(self, links: Table, ends: list[str]) -> str:
        for column in links.columns:
            if key(column) == key(self.weight) and column not in ends:
                return column
        raise UserError(
            f"This model was trained on weighted links, and {links.name} has no column "
            f"{self.weight} beside the ends. Its columns are: {listed(links.columns)}. Add the "
            "weights, in the unit of training, or name their column with "
            f"{links.dialect.setting('edge_weight')}."
        )

    def _pairs(
        self, links: Table, ends: list[str], ids: pd.Series, holder: str, remedy: str
    ) -> tuple[np.ndarray, pd.Series]:
        if not self.columns and {*map(key, ends)} != {*map(key, self.encoding.edge_columns or ())}:
            require_one_kind(links, ends, None)
        require_links(links, [*ends, *as_list(self.weight)], self.encoding.edge_unused)
        return read_pairs(links, ends, ids, holder, self.edge_only_nodes, remedy)

    def mentions(self) -> pd.Series:
        """Whatever may be an id in it, before its header and its ends are known."""
        columns = [self.table.text(column) for column in self.table.columns]
        cells = pd.concat([pd.Series([], dtype="str"), *columns]).drop_duplicates()
        numbers = cells[cells.str.fullmatch(FLOAT)].str.replace(",", ".").astype(float)
        whole = numbers[numbers.abs() < 1e15].astype(np.int64).astype("str")
        return pd.concat([cells, whole])

    def numbered(self, rows: int, stored: int) -> pd.Series | None:
        """The numbers of `rows` without ids, if the links count them on from the stored ones."""
        if self.edge_only_nodes and rows >= stored:  # then higher numbers need no row
            return None
        both = pd.Series(np.union1d(range(rows), range(stored, stored + rows))).astype("str")
        links, ends = self._ends(both)
        numbers = (pd.to_numeric(id_text(links, end).unique(), errors="coerce") for end in ends)
        if any((each >= max(rows, stored)).any() for each in numbers):
            return both[-rows:].reset_index(drop=True)
        return None
