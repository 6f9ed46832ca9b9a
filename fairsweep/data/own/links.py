"""Node ids, and the edge lists that refer to them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairsweep.data.own.table import Table, key, listed
from fairsweep.errors import UserError

MAX_NODES = 20_000_000
MAX_ID_LENGTH = 200
TOTALS = ("total", "totals", "sum", "grand total", "average", "mean", "summe", "gesamt")
WHOLE = r"0|-?[1-9]\d*"
FLOAT = r"-?\d+([.,]\d+)?[eE]\+?\d+|-?\d+[.,](00?|0{4,})"  # but 1,000 may be a thousand


def node_ids(table: Table, column: str | None) -> pd.Series:
    """Each row's id as text. Without a column, rows are numbered from zero."""
    if not 0 < len(table) <= MAX_NODES:
        raise UserError(f"{table.name} has {len(table):,} rows; it needs 1 to {MAX_NODES:,}")
    _refuse_notes(table, column or table.columns[0])
    if column is None:
        for row in table.cells.index[:-1][np.diff(table.cells.index) > 1][:1]:
            raise UserError(
                f"{table.name}, row {row + 1} is empty. Without ids, rows are numbered, so it "
                "could be a node without attributes or none. Delete it, or write NA in its cells."
            )
        return pd.Series(np.arange(len(table))).astype("str")
    ids = id_text(table, column)
    table.refuse(ids == "", column, "lacks an id", "Give each row an id, or delete the row.")
    table.refuse(
        ids.str.len() > MAX_ID_LENGTH,
        column,
        f"has ids of more than {MAX_ID_LENGTH} characters",
        "Use shorter ids.",
    )
    repeated = ids.duplicated(keep=False)
    if repeated.any():
        table.refuse(
            ids == ids[repeated].iloc[0],
            column,
            f"repeats {ids[repeated].nunique():,} of its ids, such as",
            "Keep one row for each id.",
        )
    return ids


def _refuse_notes(table: Table, column: str) -> None:
    """A first or last row that is no node: totals, or a cell or two that look like no id."""
    cells = table.text(column)
    last = np.arange(len(table)) == len(table) - 1
    if key(cells.iloc[-1]).rstrip(":") in TOTALS and (cells == cells.iloc[-1]).sum() == 1:
        table.refuse(last, column, "ends with a row of totals", "Delete that row.")
    for end, verb, near in ((0, "starts", cells[:1000]), (-1, "ends", cells[::-1][:1000])):
        shapes = near.str.replace(r"\w+", "w", regex=True).mask(near.str.isdigit(), "0")
        if (shapes == shapes.iloc[0]).sum() <= max(1, min(3, len(near) / 10)) < len(near):
            row = table.cells.iloc[end].drop(column).dropna().astype("str")
            values = (~row.map(key).isin(list(map(key, table.dialect.missing_words)))).sum()
            table.refuse(
                (last if end else last[::-1]) & (values <= (len(row) > 3)),
                column,
                f"{verb} with a note, not a node",
                "Delete that row. If it is a node, move it in among the others.",
            )


def typed_ids(ids: pd.Series) -> np.ndarray:
    """Integers if that loses nothing, so that `007` stays text."""
    if ids.str.fullmatch(WHOLE).all():
        try:
            return np.array(pa.array(ids).cast(pa.int64()))
        except pa.ArrowInvalid:
            pass  # beyond 64 bits
    return ids.to_numpy(dtype=object)


def id_text(table: Table, column: str) -> pd.Series:
    """The cells, with whole numbers that were written as floats (`12.0`) made plain again."""
    text = table.text(column)
    floats = text.str.fullmatch(FLOAT)
    if not floats.any() or not text[~floats].str.fullmatch(f"{WHOLE}|").all():
        return text
    values = text[floats].str.replace(",", ".").astype(float)
    if (values % 1 > 0).any():
        return text
    single = table.cells[column].dtype.name.lower() == "float32"
    table.refuse(
        (values.abs() >= (2**24 if single else 1e15)).reindex(text.index, fill_value=False),
        column,
        "has ids that lost digits when they were stored as decimals",
        "Export the column again, as text.",
    )
    return text.mask(floats, values.astype(np.int64).astype("str"))


def read_pairs(
    table: Table, columns: list[str], ids: pd.Series, nodes: str, edge_only_nodes: bool, remedy: str
) -> tuple[np.ndarray, pd.Series]:
    """The 2 x E row numbers of the edges, and all ids: those given, then any that only edges name.

    `columns` hold the ends. `nodes` names the file of the ids, for the message with `remedy`.
    """
    if not len(table):
        return np.empty((2, 0), dtype=np.int32), ids
    if edge_only_nodes:
        ids = _with_new_ids(table, columns, ids, nodes)
    known, pairs = pa.array(ids), []
    for column in columns:
        text = id_text(table, column)
        pairs.append(positions(text, known))
        unknown = text[pairs[-1] < 0].unique()
        if len(unknown) == 1 and unknown[0] in ("0", str(len(ids))):
            remedy = f"If one file counts from 0 and the other from 1, renumber. If not: {remedy}"
        table.refuse(
            pairs[-1] < 0,
            column,
            f"has ids that {nodes} lacks",
            f"Its ids look like {listed(ids.head(3))}. {remedy}",
        )
    return np.stack(pairs), ids


def _with_new_ids(table: Table, columns: list[str], ids: pd.Series, nodes: str) -> pd.Series:
    known, found, shared = pa.array(ids), [], False
    for column in columns:
        text = id_text(table, column)
        new = positions(text, known) < 0
        unusable = table.is_empty(column) | (text.str.len() > MAX_ID_LENGTH)
        table.refuse(new & unusable, column, "lacks a usable id", "Correct or delete these edges.")
        found.append(text[new])
        shared |= not new.all()
    if not shared:
        raise UserError(
            f"{table.name} names no node of {nodes}, whose ids look like {listed(ids.head(3))}"
        )
    ids = pd.concat([ids, pd.concat(found).drop_duplicates().sort_values()], ignore_index=True)
    if len(ids) > MAX_NODES:
        raise UserError(f"{table.name} makes {len(ids):,} nodes; the limit is {MAX_NODES:,}")
    return ids


def positions(text: pd.Series, known: pa.Array) -> np.ndarray:
    return np.array(pc.index_in(pa.array(text, known.type), value_set=known).fill_null(-1))
