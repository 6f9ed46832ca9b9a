"""Tell what each column holds, and fit its encoding on the training rows."""

import math
from itertools import islice

import numpy as np
import pandas as pd

from fairsweep.data.own.encoding import EXPECTED, Feature, Quantity, limits_around, quantities
from fairsweep.data.own.table import TRUTH, Table, typed
from fairsweep.errors import UserError

MAX_CATEGORIES = 100  # the most frequent ones get an indicator each
MAX_REFUSALS = 20
FEW_VALUES = 20  # this many are categories, however short the table
TAIL = 0.025  # the share of a column's values at each end that are not usual
WILD = 10  # a value this many usual ranges beyond the usual range has no say in the scaling
_VECTOR = r"[\[(]? ?([-+]?[\d.]+(e[-+]?\d+)?[,;| ]+)+[-+]?[\d.]+(e[-+]?\d+)? ?[\])]?"
_OTHER_DATE = (
    r"\d{1,4}[./-]\d\d?[./-]\d{1,4}( .*)?"
    r"|\d\d?[ -][a-z]{3,9}\.?[ -]\d{2,4}"
    r"|[a-z]{3,9}\.? \d\d?, \d{4}"
)


def fit_columns(
    table: Table, columns: list[str], train: np.ndarray, categorical: list[str], unused: list[str]
) -> dict[str, list[Feature]]:
    """Each column's features. All columns that cannot be read are named in one message."""
    fitted, refused = {}, {}
    for column in columns:
        try:
            fitted[column] = _fit_column(table, column, train, column in categorical)
        except UserError as error:
            refused[column] = str(error)
    if refused:
        remedy = (
            f"Or leave such columns out: {typed('dataset.unused', [*unused, *refused])}"
            "\nOnly codes that many people share, such as postcodes, belong in dataset.categorical."
        )
        remedies = [remedy] * any(fitted.values())  # the only features must be put right
        raise UserError("\n".join([*islice(refused.values(), MAX_REFUSALS), *remedies]))
    if not any(fitted.values()):
        raise UserError(f"{table.name} has no feature column that varies in the training rows")
    return fitted


def outcomes(table: Table, column: str, labels: np.ndarray) -> tuple[str, str]:
    """What the labels 0 and 1 stand for, in the table's own words."""
    cells = table.categories(column)
    negative, positive = (" or ".join(sorted(cells[labels == label].unique())) for label in (0, 1))
    return f"{column}={negative}", f"{column}={positive}"


def _fit_column(table: Table, column: str, train: np.ndarray, categorical: bool) -> list[Feature]:
    """The column's features. There are none if it is the same in all training rows."""
    if not categorical:
        values, stray = quantities(table, column, "number")
        if not stray.any():
            return _quantity("number", column, values[train])
    cells = table.categories(column)
    if categorical:
        return _categories(column, cells[train])
    if cells.categories.isin(TRUTH).all():
        return _quantity("boolean", column, quantities(table, column, "boolean")[0][train])
    _refuse_strays(table, column, cells, stray, "number")
    values, stray = quantities(table, column, "date")
    if not stray.any():
        return _quantity("date", column, values[train])
    _refuse_strays(table, column, cells, stray, "date")
    _require_categories(table, column, cells)
    return _categories(column, cells[train])


def _refuse_strays(
    table: Table, column: str, cells: pd.Categorical, stray: np.ndarray, kind: Quantity
) -> None:
    """Words among quantities are a fault, unless they are both most cells and most values."""
    words, others = cells.codes[stray], cells.codes[cells.notna() & ~stray]
    if len(others) >= len(words) or len(np.unique(others)) > len(np.unique(words)):
        table.refuse(
            stray,
            column,
            f"holds {EXPECTED[kind]}, except in",
            "Correct these cells, or list such words in dataset.missing.",
        )


def _require_categories(table: Table, column: str, cells: pd.Categorical) -> None:
    levels = cells.categories
    if levels.str.fullmatch(_OTHER_DATE).mean() > 0.5:
        table.refuse(
            cells.notna(),
            column,
            "holds dates in a local spelling",
            "Write them as 2024-01-31.",
        )
    if len(levels) > FEW_VALUES:
        table.refuse(
            cells.notna() & (levels.str.fullmatch(_VECTOR).mean() > 0.5),
            column,
            "holds several numbers in each cell",
            "Give each number a column of its own.",
        )
        table.refuse(
            cells.notna() & (2 * len(levels) > cells.notna().sum()),
            column,
            f"holds {len(levels):,} different texts, like names or ids",
            "A model cannot learn from these.",
        )
        table.refuse(
            cells.notna() & levels.str.fullmatch(r"[-+]?[\d.,]+ ?[^\d]{1,12}").all(),
            column,
            "holds numbers with a unit or suffix",
            "Remove the unit.",
        )


def _quantity(kind: Quantity, column: str, values: np.ndarray) -> list[Feature]:
    empty = np.isnan(values)
    if empty.all() or (not empty.any() and np.ptp(values) == 0):
        return []
    fill = float(np.median(values[~empty]))
    values = np.where(empty, fill, values)
    low, high = usual_range(values, fill)
    reach = WILD * (high - low) or np.inf
    tame = values[(low - reach <= values) & (values <= high + reach)]
    feature = Feature(
        kind=kind,
        column=column,
        fill=fill,
        centre=tame.mean(),
        scale=(np.ptp(tame) and tame.std()) or 1,
        limits=limits_around(tame.min(), tame.max()),
    )
    return [feature, Feature(kind="empty", column=column)] if empty.any() else [feature]


def usual_range(values: np.ndarray, median: float) -> tuple[float, float]:
    """It holds the median and most other values, so also those of a column that is mostly zero."""
    others = np.sort(values[values != median])
    if not len(others):
        return median, median
    tail = min(math.ceil(TAIL * len(others)), len(others) - 1)
    return min(median, float(others[tail])), max(median, float(others[-1 - tail]))


def _categories(column: str, cells: pd.Categorical) -> list[Feature]:
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(max_categories=MAX_CATEGORIES + 1).fit(cells.codes[:, None])
    rare = encoder.infrequent_categories_[0]
    codes = np.setdiff1d(encoder.categories_[0], [] if rare is None else rare)
    values = [None if code < 0 else cells.categories[code] for code in codes]
    features = [Feature(kind="category", column=column, value=value) for value in values]
    return features if len(features) > 1 else []
