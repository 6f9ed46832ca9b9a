"""Further columns by which results are shown. They reach neither a `Dataset` nor a model."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fairsweep.data.own.groups import MAX_GROUPS, MAX_UNCUT, Attribute
from fairsweep.data.own.numbers import numbers
from fairsweep.data.own.table import Table, key
from fairsweep.errors import UserError

MAX_COLUMNS = 10
QUARTILES = (0.25, 0.5, 0.75)


def read_slices(
    table: Table, names: Sequence[str], label: str, categorical: Collection[str] = ()
) -> pd.DataFrame:
    """For each column, the name of each row's slice. `categorical` ones hold codes."""
    columns = list(dict.fromkeys(table.find(name, "dataset.slices") for name in names))
    if len(columns) > MAX_COLUMNS:
        raise UserError(f"dataset.slices names {len(columns)} columns; the limit is {MAX_COLUMNS}.")
    if key(label) in map(key, columns):
        raise UserError(
            f"dataset.slices names the label, {label}. The true and false positive rates already "
            "show the results by label."
        )
    coded = set(map(key, categorical))
    return pd.DataFrame({each: _sliced(table, each, key(each) in coded) for each in columns})


def _sliced(table: Table, column: str, coded: bool) -> pd.Categorical:
    values, stray = numbers(table, column)
    known = values[~np.isnan(values)]
    if stray.any():  # among words, one such as NA may be a value like any other
        attribute = Attribute(column=column, missing=list(table.dialect.missing or []))
    else:
        many = len(np.unique(known)) > MAX_UNCUT and not coded
        attribute = Attribute(column=column, cuts=_cuts(known) if many else [])
    slices = attribute.read(table)
    if len(slices.categories) > MAX_GROUPS:
        if 2 * len(known) > stray.sum():
            table.refuse(stray, column, "should hold numbers", "Correct or empty these cells.")
        raise UserError(
            f"{table.name}, column {column} holds {len(slices.categories):,} different values, and "
            f"dataset.slices takes up to {MAX_GROUPS}. Name a column that groups them."
        )
    empty = f"{column} empty"
    return slices.add_categories(empty).fillna(empty).remove_unused_categories()


def _cuts(values: np.ndarray) -> list[float]:
    """The quartiles, as round numbers. If most values are the highest, a cut just below it."""
    quartiles = np.quantile(values, QUARTILES)
    spread = np.ptp(quartiles) or values.std()
    cuts = np.unique(quartiles.round(1 - int(np.floor(np.log10(spread)))))
    cuts = cuts[(values.min() <= cuts) & (cuts < values.max())]
    return cuts.tolist() or [values[values < values.max()].max()]
