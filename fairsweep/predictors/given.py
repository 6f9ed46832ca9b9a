"""The edge list that comes with the people to be scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairsweep.data.graphs import as_edge_list
from fairsweep.data.own.discards import require_links, require_one_kind
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.ends import find_ends
from fairsweep.data.own.links import FLOAT, id_text, read_pairs
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Table, key


@dataclass(frozen=True, eq=False)
class GivenLinks:
    table: Table
    encoding: Encoding
    columns: Sequence[str] | None
    edge_only_nodes: bool

    @classmethod
    def read(
        cls,
        edges: Input,
        nodes: Table,
        ids: pd.Series,
        encoding: Encoding,
        columns: Sequence[str] | None,
        edge_only_nodes: bool,
    ) -> Self:
        table = read_table(as_edge_list(edges, ids), nodes.dialect, columns or (), "edges")
        if len(table.columns) > 2:
            columns = columns or encoding.edge_columns
        return cls(table, encoding, columns, edge_only_nodes or encoding.edge_only_nodes)

    def pairs(self, ids: pd.Series, holder: str, remedy: str) -> tuple[np.ndarray, pd.Series]:
        """As `read_pairs`."""
        links, ends = find_ends(self.table, ids, self.columns, self.edge_only_nodes)
        if not self.columns and {*map(key, ends)} != {*map(key, self.encoding.edge_columns or ())}:
            require_one_kind(links, ends, None)
        require_links(links, ends, self.encoding.edge_unused)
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
        links, ends = find_ends(self.table, both, self.columns, self.edge_only_nodes)
        numbers = (pd.to_numeric(id_text(links, end).unique(), errors="coerce") for end in ends)
        if any((each >= max(rows, stored)).any() for each in numbers):
            return both[-rows:].reset_index(drop=True)
        return None
