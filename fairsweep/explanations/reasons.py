"""The `reason` and `effect` columns of `predict`."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from fairsweep.errors import UserError
from fairsweep.explanations.effects import of_columns, of_neighbours
from fairsweep.explanations.probes import OneByOne, Probe, Twins
from fairsweep.explanations.reference import Reference

NEIGHBOURS = "neighbours"
MOST_REASONS = 100  # or as many as a wider model has
TRIED = 64  # columns for each person at least, where there are more
SMALLEST = 1e-4  # a smaller effect may be rounding
MOST_ONE_BY_ONE = 10**10  # questions x the values and links of the graph
CALL = 20_000  # the values that could be read in the time that a scoring takes to start


def require_count(count: object, columns: int, option: str) -> None:
    most = max(MOST_REASONS, columns + 2)  # with the neighbours and the group
    if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= int(count) <= most:
        raise UserError(f"{option} must be a whole number from 1 to {most}, not {count}")


def causes(columns: Sequence[str], linked: bool) -> list[str]:
    """The columns, and last the neighbours. A column of that name is told from them."""
    if not linked:
        return list(columns)
    renamed = NEIGHBOURS
    while renamed == NEIGHBOURS or renamed in columns:
        renamed += " (column)"
    return [*(renamed if name == NEIGHBOURS else name for name in columns), NEIGHBOURS]


def with_offsets(
    names: list[str], effects: np.ndarray, group: str, offsets: np.ndarray
) -> tuple[list[str], np.ndarray]:
    """Thresholds per group count towards the group's column, which need not be a feature."""
    if group not in names:
        names, effects = [*names, group], np.pad(effects, ((0, 0), (0, 1)))
    return names, effects + np.outer(offsets, np.array(names) == group)


def reasons_table(
    twins: Twins,
    reference: Reference,
    rows: np.ndarray,
    scores: np.ndarray,
    count: int,
    offsets: tuple[str, np.ndarray] | None,
) -> pd.DataFrame:
    """The `count` largest effects on each of `rows`. Cells are empty where fewer moved the score.

    `scores` are the scorer's. `offsets` has a column's name, and what it added to each of them.
    """
    probe = _probe(twins, reference, rows, scores)
    linked = twins.scorer.reads_edges or bool(reference.structure)
    around = of_neighbours(probe, reference, rows, scores)
    codes, sizes = np.full((len(rows), count), -1), np.full((len(rows), count), np.nan, np.float32)
    for block, effects in of_columns(probe, reference, rows, scores, max(TRIED, 2 * count)):
        names = [column.name for column in reference.columns]
        if offsets:
            names, effects = with_offsets(names, effects, offsets[0], offsets[1][block])
        if linked:
            effects = np.column_stack([effects, around[block]])
        order = np.argsort(-np.abs(effects), 1, kind="stable")[:, :count]
        largest = np.take_along_axis(effects, order, 1)
        moved = np.abs(largest) >= SMALLEST
        codes[block, : order.shape[1]] = np.where(moved, order, -1)
        sizes[block, : order.shape[1]] = np.where(moved, largest, np.nan)
    words = pd.array([*causes(names, linked), None], dtype="str")
    table = {f"reason_{rank}": words[at] for rank, at in enumerate(codes.T, start=1)}
    return pd.DataFrame(table | {f"effect_{rank}": by for rank, by in enumerate(sizes.T, start=1)})


def _probe(twins: Twins, reference: Reference, rows: np.ndarray, scores: np.ndarray) -> Probe:
    if twins.are_faithful(rows, scores, reference.mean):
        return twins
    questions = len(rows) * (1 + sum(len(column.values) for column in reference.columns))
    if questions * (CALL + twins.x.size + twins.nodes.adjacency.entries) > MOST_ONE_BY_ONE:
        raise UserError(
            f"This model is tied to its whole graph, so these reasons would take {questions:,} "
            "scorings of that graph. Leave out the reasons, or train another method."
        )
    return OneByOne(twins.scorer, twins.nodes, twins.x, twins.task, twins.decisions)
