"""What became of the rows and columns of a table, for `Dataset.reading`."""

from collections.abc import Collection

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.own.table import Table, listed

BY_SIMILARITY = "built by similarity"


def account_for_nodes(table: Table, used: Collection[str]) -> dict[str, str]:
    return {
        "nodes": f"rows {table.cells.index[0]:,} to {table.cells.index[-1]:,} of {table.name}",
        "unused": listed(column for column in table.columns if column not in used),
    }


def account_for_edges(table: Table, ends: list[str], adjacency: Adjacency) -> str:
    dropped = len(table) - adjacency.edges
    others = listed(column for column in table.columns if column not in ends)
    return (
        f"from {len(table):,} rows"
        + f" ({dropped:,} repeat a pair or link a node to itself)" * bool(dropped)
        + f"; the ends are the columns {' and '.join(ends)} of {table.name}"
        + f"; unused: {others}" * bool(others)
    )
