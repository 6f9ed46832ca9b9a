"""Find the header and the two ends of an edge list."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa

from fairsweep.data.own.links import FLOAT, id_text, positions
from fairsweep.data.own.table import Table, key, listed, typed
from fairsweep.errors import UserError

END_NAMES = (("source", "target"), ("from", "to"), ("src", "dst"))
MAX_WIDTH = 30  # more columns than these are hardly an edge's attributes
_COMMENT = re.compile(r"%|#(?![A-Z0/]+[!?]?$)")  # but #DIV/0! is a cell


def find_ends(
    table: Table,
    ids: pd.Series,
    names: Sequence[str] | None,
    edge_only_nodes: bool,
    weight: str | None = None,
) -> tuple[Table, list[str]]:
    """The rows that are edges, and the columns of their ends. The `weight` is no candidate."""
    _refuse_wide(table, len(ids))
    if not table.named and _has_numbers_for_names(table, ids, names, edge_only_nodes):
        table = table.below(0).with_names(table.top()[0])
    elif not table.named:
        table = _below_header(table, ids)
    return table, _end_columns(table, pa.array(ids), names, weight) if len(table) else []


def _refuse_wide(table: Table, nodes: int) -> None:
    """Any two columns of these layouts would give a few wrong edges."""
    rows, width = table.cells.shape
    header = table.columns if table.named else table.cells.iloc[0]
    if width <= max(5, min(nodes / 2, MAX_WIDTH)) or named_ends(header):
        return
    if abs(rows - width) <= 3 + width / 10:
        raise UserError(
            f"{table.name} is an adjacency matrix, with a row and a column for each node. Write "
            "a row for each edge, with the ids of its two ends, or pass it as an array in Python."
        )
    if 2 <= rows <= 3 and width > MAX_WIDTH:
        raise UserError(f"{table.name} has a column for each edge. Transpose it, to a row each.")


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
    one, other = (id_text(body, column) for column in table.columns[:2])
    nodes = [any((cells == end).any() for cells in (ids, one, other)) for end in "01"]
    if not (any(nodes) if edge_only_nodes else all(nodes)):
        return True
    if (((one == "0") & (other == "1")) | ((one == "1") & (other == "0"))).any():
        return False  # the edge comes again, so either reading gives the same graph
    setting = table.dialect.setting("edge_columns")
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
        if named_ends(top[position]):
            start = position + 1
            break
    body = table.below(start - 1)
    if start - 1 in full and not _COMMENT.match(top[start - 1][0]):
        return body.with_names(top[start - 1])
    return body.with_names([name if (body.text(name) != "").any() else "" for name in body.columns])


def _shape(text: str) -> str:
    return "0" if re.fullmatch(FLOAT, text) else re.sub(r"\d+", "0", text)


def named_ends(header: Iterable[str]) -> list[str]:
    columns = {key(column): column for column in header}
    found = (names for names in END_NAMES if set(names) <= columns.keys())
    return [columns[name] for name in next(found, ())]


def _end_columns(
    table: Table, known: pa.Array, names: Sequence[str] | None, weight: str | None
) -> list[str]:
    setting = table.dialect.setting("edge_columns")
    if names:
        return [table.find(name, setting) for name in names]
    columns = [name for name in table.columns if key(name) != key(weight or "")]
    if len(ends := named_ends(table.columns) or columns) == 2:
        return ends
    # A column of weights can consist of ids, while a true end holds a few unknown ones.
    found = [name for name in columns if (positions(table.text(name), known) >= 0).any()]
    if len(found) != 2:
        raise UserError(
            f"{table.name} has the columns {listed(table.columns)}. Name the two that hold the "
            f"ends of an edge, as {setting}=[A,B]. Both must hold people, and not what they buy "
            "or rate."
        )
    return found
