"""Node ids, and the edge lists that refer to them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairsweep.data.own.table import Table, key, listed, typed
from fairsweep.errors import UserError

MAX_NODES = 20_000_000
MAX_ID_LENGTH = 200
END_NAMES = (("source", "target"), ("from", "to"), ("src", "dst"))
TOTALS = ("total", "totals", "sum", "grand total", "average", "mean", "summe", "gesamt")
_WHOLE = r"0|-?[1-9]\d*"
_FLOAT = r"-?\d+([.,]\d+)?[eE]\+?\d+|-?\d+[.,](00?|0{4,})"  # but 1,000 may be a thousand
_COMMENT = re.compile(r"%|#(?![A-Z0/]+[!?]?$)")  # but #DIV/0! is a cell


def node_ids(table: Table, column: str | None) -> pd.Series:
    """Each row's id as text. Without a column, rows are numbered from zero."""
    if not 0 < len(table) <= MAX_NODES:
        raise UserError(f"{table.name} has {len(table):,} rows; it needs 1 to {MAX_NODES:,}")
    _refuse_footer(table, column or table.columns[0])
    if column is None:
        for row in table.cells.index[:-1][np.diff(table.cells.index) > 1][:1]:
            raise UserError(
                f"{table.name}, row {row + 1} is empty. Without ids, rows are numbered, so it "
                "could be a node without attributes or none. Delete it, or write NA in its cells."
            )
        return pd.Series(np.arange(len(table))).astype("str")
    ids = _id_text(table, column)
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


def _refuse_footer(table: Table, column: str) -> None:
    """A last row that is no node: totals, or a lone cell that looks like none of the ids."""
    cells = table.text(column)
    last = np.arange(len(table)) == len(table) - 1
    if key(cells.iloc[-1]).rstrip(":") in TOTALS and (cells == cells.iloc[-1]).sum() == 1:
        table.refuse(last, column, "ends with a row of totals", "Delete that row.")
    if len(table) > 1 and (table.cells.iloc[-1].drop(column) == "").all():
        shapes = cells.tail(1000).map(lambda cell: re.sub(r"\w+", "w", cell))
        note = last & (not shapes.duplicated().iloc[-1])
        table.refuse(note, column, "ends with a note, not a node", "Delete that row.")


def typed_ids(ids: pd.Series) -> np.ndarray:
    """Integers if that loses nothing, so that `007` stays text."""
    if ids.str.fullmatch(_WHOLE).all():
        try:
            return np.array(pa.array(ids).cast(pa.int64()))
        except pa.ArrowInvalid:
            pass  # beyond 64 bits
    return ids.to_numpy(dtype=object)


def _id_text(table: Table, column: str) -> pd.Series:
    """The cells, with whole numbers that were written as floats (`12.0`) made plain again."""
    text = table.text(column)
    floats = text.str.fullmatch(_FLOAT)
    if not floats.any() or not text[~floats].str.fullmatch(f"{_WHOLE}|").all():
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
    table: Table, ids: pd.Series, ends: Sequence[str] | None, nodes: str, edge_only_nodes: bool
) -> tuple[np.ndarray, pd.Series]:
    """The 2 x E row numbers of the edges, and all ids: those given, then any that only edges name.

    `nodes` names the file of the ids, for messages.
    """
    known = pa.array(ids)
    if not table.named and _has_numbers_for_names(table, ids, ends, edge_only_nodes):
        table = table.below(0).with_names(table.top()[0])
    elif not table.named:
        table = _below_header(table, ids)
    if not len(table):
        return np.empty((2, 0), dtype=np.int32), ids
    columns = _end_columns(table, known, ends)
    if edge_only_nodes:
        ids = _with_new_ids(table, columns, ids, nodes)
        known = pa.array(ids)
    setting = f"{table.dialect.prefix}edge_only_nodes"
    allow = setting if setting.startswith("--") else f"{setting}=true"
    pairs = []
    for column in columns:
        pairs.append(_positions(_id_text(table, column), known))
        table.refuse(
            pairs[-1] < 0,
            column,
            f"has ids that {nodes} lacks",
            f"Add these nodes, or delete these edges. Its ids look like {listed(ids.head(3))}. "
            f"With {allow}, they become nodes without attributes.",
        )
    return np.stack(pairs), ids


def _with_new_ids(table: Table, columns: list[str], ids: pd.Series, nodes: str) -> pd.Series:
    known, found, shared = pa.array(ids), [], False
    for column in columns:
        text = _id_text(table, column)
        new = _positions(text, known) < 0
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


def _positions(text: pd.Series, known: pa.Array) -> np.ndarray:
    return np.array(pc.index_in(pa.array(text, known.type), value_set=known).fill_null(-1))


def _has_numbers_for_names(
    table: Table, ids: pd.Series, ends: Sequence[str] | None, edge_only_nodes: bool
) -> bool:
    """Whether a first line `0,1` is what pandas writes above unnamed columns, and not an edge."""
    first, body = table.top()[0], table.below(0)
    numbers = first[1:] if first[0] == "" else first  # after the row numbers that pandas adds
    if table.cells.index[0] > 1 or len(numbers) < 2 or numbers != [*map(str, range(len(numbers)))]:
        return False
    if numbers != first or ends:
        return numbers != first or "0" in (ends or ())  # without a header, columns count from 1
    one, other = (_id_text(body, column) for column in table.columns[:2])
    nodes = [any((cells == end).any() for cells in (ids, one, other)) for end in "01"]
    if not (any(nodes) if edge_only_nodes else all(nodes)):
        return True
    if (((one == "0") & (other == "1")) | ((one == "1") & (other == "0"))).any():
        return False  # the edge comes again, so either reading gives the same graph
    setting = f"{table.dialect.prefix}edge_columns"
    raise UserError(
        f"{table.name} starts with {','.join(first)}, which may be an edge or the header that "
        f"pandas writes. Add {typed(setting, '12')} if it is an edge, or "
        f"{typed(setting, '01')} if it is a header."
    )


def _below_header(table: Table, ids: pd.Series) -> Table:
    """Edges start at the first row that looks like one. The row before it may name the columns.

    A row looks like an edge if it holds a known id, or two cells shaped like ids with digits in
    them. So a first edge between unknown ids is refused, and not taken for a header.
    """
    top = table.top()
    cells = pd.Series([cell for row in top for cell in row], dtype="str")
    known = set(ids[ids.isin(cells)])
    shapes = {_shape(text) for text in ids.iloc[:: max(1, len(ids) // 1000)].tolist()}

    def is_edge(row: list[str]) -> bool:
        filled = [cell for cell in row if cell]
        if _COMMENT.match(filled[0]) and filled[0] not in known:
            return False
        alike = [cell for cell in filled if "0" in _shape(cell) and _shape(cell) in shapes]
        return len(alike) > 1 or any(cell in known for cell in filled)

    marks = [is_edge(row) for row in top]
    full = [position for position, row in enumerate(top) if sum(map(bool, row)) > 1]
    if not full:
        raise UserError(f"{table.name} needs two columns of ids, one for each end of an edge")
    start = marks.index(True) if any(marks) else full[0] + 1
    for position in range(start, len(top)):  # export details can hold a number that is also an id
        if sum(cell in known for cell in top[position]) > 1:
            break
        if any(set(names) <= set(map(key, top[position])) for names in END_NAMES):
            start = position + 1
            break
    body = table.below(start - 1)
    if start - 1 in full and not _COMMENT.match(top[start - 1][0]):
        return body.with_names(top[start - 1])
    return body.with_names([name if (body.text(name) != "").any() else "" for name in body.columns])


def _shape(text: str) -> str:
    return "0" if re.fullmatch(_FLOAT, text) else re.sub(r"\d+", "0", text)


def _end_columns(table: Table, known: pa.Array, ends: Sequence[str] | None) -> list[str]:
    setting = f"{table.dialect.prefix}edge_columns"
    if ends:
        return [table.find(name, setting) for name in ends]
    if len(table.columns) == 2:
        return table.columns
    for names in END_NAMES:
        if set(names) <= set(map(key, table.columns)):
            return [table.find(name, setting) for name in names]
    # A column of weights can consist of ids, while a true end holds a few unknown ones.
    found = [name for name in table.columns if (_positions(table.text(name), known) >= 0).any()]
    if len(found) != 2:
        raise UserError(
            f"{table.name} has the columns {listed(table.columns)}. Name the two that hold the "
            f"ends of an edge, as in {typed(setting, table.columns[:2])}"
        )
    return found
