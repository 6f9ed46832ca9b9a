"""What became of the files: the lines that open a run, and a stop where most would be lost."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from fairsweep.data.adjacency import Adjacency
from fairsweep.data.dataset import UNKNOWN, Dataset
from fairsweep.data.own.ends import named_ends
from fairsweep.data.own.links import positions
from fairsweep.data.own.table import Table, key, listed, typed
from fairsweep.errors import UserError

BY_SIMILARITY = "built by similarity"
FEW_IDS = 20  # a column with no more values than these may be a weight or a month


def account_for_nodes(table: Table, used: Collection[str]) -> dict[str, str]:
    """For `Dataset.reading`."""
    return {
        "nodes": f"rows {table.cells.index[0]:,} to {table.cells.index[-1]:,} of {table.name}",
        "unused": listed(column for column in table.columns if column not in used),
    }


def account_for_edges(
    table: Table, ends: list[str], adjacency: Adjacency, ids: pd.Series, unused: Sequence[str]
) -> str:
    """For `Dataset.reading`. It refuses a reading that keeps little of the table."""
    rows, edges = len(table), adjacency.edges
    read = f"the columns {' and '.join(ends)} of {table.name}"
    linked = int((np.diff(adjacency.offsets) > 1).sum())
    if 10 * edges < rows and 2 * linked < adjacency.nodes:
        raise UserError(
            f"With {read} as ends, {rows:,} rows give only {edges:,} edges, among {linked:,} of "
            f"{adjacency.nodes:,} nodes. Name the columns of the ends in dataset.edge_columns. If "
            "these are the ends, delete the rows that repeat a pair or link a node to itself."
        )
    others = [column for column in table.columns if column not in ends]
    lost = [c for c in others if key(c) not in map(key, unused) and _holds_ids(table, c, ids)]
    if len(lost) > 1 and ends != named_ends(table):
        raise UserError(
            f"Only {read} would be read, but {listed(lost)} hold ids too, as in a list of each "
            "node's neighbours. Write a row for each edge. If they are no links, add "
            + typed("dataset.edge_unused", [*unused, *lost])
        )
    dropped = f" ({rows - edges:,} repeat a pair or link a node to itself)" * (rows > edges)
    return f"from {rows:,} rows{dropped}; the ends are {read}" + (
        f"; unused: {listed(others)}" * bool(others)
    )


def _holds_ids(table: Table, column: str, ids: pd.Series) -> bool:
    values = pd.Series(table.text(column).unique())
    values = values[values != ""]
    return len(values) > FEW_IDS and bool((positions(values, pa.array(ids)) >= 0).all())


def account(dataset: Dataset) -> dict[str, str]:
    """A line for each topic, of any source's dataset."""
    reading, nodes = dataset.reading, len(dataset.ids)
    negative, positive = dataset.encoding.get("outcomes") or ("label 0", "label 1")
    sizes = np.bincount(
        dataset.groups.astype(int) - UNKNOWN, minlength=len(dataset.group_names) + 1
    )
    labels = [int((dataset.labels == label).sum()) for label in (1, 0, UNKNOWN)]
    groups = (
        f"{name} ({size:,})" for name, size in zip(dataset.group_names, sizes[1:], strict=True)
    )
    constant = listed(dataset.encoding.get("constant", []))
    lines = {
        "People": [
            ", ".join(filter(None, [f"{nodes:,}", reading.get("nodes")])),
            f"{len(dataset.missing):,} have no attributes" * bool(len(dataset.missing)),
        ],
        "Labels": [
            f"positive means {positive} ({labels[0]:,}), negative {negative} ({labels[1]:,})",
            f"{labels[2]:,} have none",
        ],
        "Groups": [listed(groups), f"{sizes[0]:,} have none"],
        "Edges": [", ".join(filter(None, [f"{dataset.adjacency.edges:,}", reading.get("edges")]))],
        "Columns": [
            f"{dataset.x.shape[1]:,} features",
            f"unused: {reading['unused'] or 'none'}" if "unused" in reading else "",
            f"left out as constant in training: {constant}" * bool(constant),
        ],
    }
    return {topic: "; ".join(filter(None, parts)) for topic, parts in lines.items()}
