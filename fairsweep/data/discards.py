"""Refuse a reading of an edge table that throws away what the table says."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from fairsweep.data.own.ends import named_ends
from fairsweep.data.own.links import id_text, positions
from fairsweep.data.own.table import Table, key, listed, typed
from fairsweep.errors import UserError

FEW_IDS = 20  # a column with no more values than these may be a weight or a month
_NO_LINK = r"[-−] ?[\d.,]+(e[-+]?\d+)?|0+([.,]0+)?(e\+0+)?|no|false"


def require_most_kept(table: Table, ends: list[str], ids: pd.Series, unused: Sequence[str]) -> None:
    """Neither nearly all rows nor most of the columns of ids may go without an edge."""
    read = f"the columns {' and '.join(ends)} of {table.name}"
    pairs = pd.DataFrame(dict(enumerate(map(table.text, ends))))
    pairs = pairs[pairs[0] != pairs[1]]
    linked = pd.concat([pairs[0], pairs[1]]).nunique()
    if 2 * linked < len(ids) and 10 * (edges := len(pairs.drop_duplicates())) < len(table):
        raise UserError(
            f"With {read} as ends, {len(table):,} rows give only {edges:,} edges, among {linked:,} "
            f"of {len(ids):,} nodes. Name the columns of the ends in dataset.edge_columns. If "
            "these are the ends, delete the rows that repeat a pair or link a node to itself."
        )
    others = [] if ends == named_ends(table) else _others(table, ends, unused)
    if len(lost := [column for column in others if _holds_ids(table, column, ids)]) > 1:
        raise UserError(
            f"Only {read} would be read, but {listed(lost)} hold ids too, as in a list of each "
            "node's neighbours. Write a row for each edge. If they are no links, add "
            + typed("dataset.edge_unused", [*unused, *lost])
        )


def require_one_kind(table: Table, ends: list[str]) -> None:
    """Users and games are both numbered from the start, but one numbering stops sooner."""
    texts = [id_text(table, column) for column in ends]
    if named_ends(table) or not all(text.str.fullmatch(r"\d{1,18}").all() for text in texts):
        return
    low, high = sorted((text.astype(np.int64).to_numpy() for text in texts), key=np.max)
    beyond = pd.unique(high) > low.max()
    if beyond.sum() >= max(10, len(beyond) / 10) and (low > high).any():  # not just sorted pairs
        raise UserError(
            f"{table.name}: of the columns {' and '.join(ends)}, one stops at {low.max()} and the "
            f"other at {high.max()}, so they may number different things, such as people and "
            "products. An edge joins two people: link those who share a product, or, if both "
            f"columns do hold people, add {typed('dataset.edge_columns', ends)}"
        )


def require_links(table: Table, ends: list[str], unused: Sequence[str]) -> None:
    """Every row becomes the same kind of link, so no other column may say that it is none."""
    for column in _others(table, ends, unused):
        text = table.text(column)
        against = text.str.fullmatch(_NO_LINK, case=False)
        if (
            not against.any()
            or (text == "0").all()
            or (text.str.isdigit().all() and text.is_unique)
        ):
            continue  # the last is a row number
        way = typed("dataset.edge_unused", [*unused, column])
        table.refuse(
            against,
            column,
            "is zero, negative or no in some rows, which would become ordinary links",
            "Delete those rows if they are no links. If every row is a link, "
            + (f"add {way}" if table.dialect.prefix == "dataset." else "delete the column."),
        )


def _others(table: Table, ends: list[str], unused: Sequence[str]) -> list[str]:
    taken = set(map(key, [*ends, *unused]))
    return [column for column in table.columns if key(column) not in taken]


def _holds_ids(table: Table, column: str, ids: pd.Series) -> bool:
    values = pd.Series(table.text(column).unique())
    values = values[values != ""]
    return len(values) > FEW_IDS and bool((positions(values, pa.array(ids)) >= 0).all())
