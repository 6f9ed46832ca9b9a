"""A label column with several classes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairsweep.data.dataset import MOST_CLASSES
from fairsweep.data.own.table import TRUTH, Table, key, listed, typed
from fairsweep.errors import UserError

FEWEST_ROWS = 10  # of a class; fewer cannot be shared among training, validation and test


def read_classes(
    table: Table, column: str, positive: Sequence[str], unlabelled: Sequence[str]
) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the classes, or UNKNOWN, and their names as the table spells them.

    Of two classes, the `positive` one comes second.
    """
    table = table.with_missing([*table.dialect.missing_words, *unlabelled])
    values = table.categories(column)
    counts = values.value_counts()
    _require_classes(f"{table.name}, column {column}", counts, unlabelled)
    numbers = pd.to_numeric(values.categories, errors="coerce")
    order = list(values.categories[np.argsort(numbers.fillna(np.inf), kind="stable")])
    if positive:
        wanted = {TRUTH.get(key(value), key(value)) for value in positive}
        second = [value for value in order if TRUTH.get(value, value) in wanted]
        if len(order) > 2 or len(second) != 1:
            raise UserError(
                f"dataset.positive is {listed(positive)}, but under task=classes it can only name "
                f"one of two classes, and {table.name}, column {column} holds {listed(order)}. "
                "Leave it out to predict every class, or use task=binary."
            )
        order.sort(key=second.__contains__)
    spellings = table.text(column).groupby(values, observed=True).agg(lambda s: s.mode().iloc[0])
    names = [value if np.isfinite(numbers).all() else spellings[value] for value in order]
    return values.reorder_categories(order).codes.astype(np.int8), names


def could_be_classes(counts: pd.Series) -> bool:
    """From the number of rows that hold each value."""
    return 2 < len(counts) <= MOST_CLASSES and bool(counts.median() >= FEWEST_ROWS)


def _require_classes(where: str, counts: pd.Series, unlabelled: Sequence[str]) -> None:
    def found(counts: pd.Series) -> str:
        return listed(f"{value} ({count:,} rows)" for value, count in counts.items()) or "no value"

    if len(counts) < 2:
        raise UserError(f"{where} holds {found(counts)}. A label needs two classes or more.")
    if len(counts) > MOST_CLASSES or (len(counts) > FEWEST_ROWS and not could_be_classes(counts)):
        raise UserError(
            f"{where} holds {len(counts):,} different values, like an amount or an id. "
            f"task=classes takes up to {MOST_CLASSES} classes, each of {FEWEST_ROWS} rows or more. "
            "Add a column that groups the values, such as bands of the amount, and name it in "
            "dataset.label."
        )
    if len(small := counts[counts < FEWEST_ROWS]):
        raise UserError(
            f"{where} has classes that are too small to split into training, validation and test: "
            f"{found(small)}. Each needs {FEWEST_ROWS} rows. Correct these cells, merge them into "
            "another class, or leave those people without a label: "
            + typed("dataset.unlabelled", [*unlabelled, *small.index])
        )
