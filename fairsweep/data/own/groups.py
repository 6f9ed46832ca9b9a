"""Sensitive columns, cut and crossed into groups."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fairsweep.data.dataset import SPLITS, UNKNOWN
from fairsweep.data.own.numbers import numbers
from fairsweep.data.own.table import MISSING, Table, key, listed, typed
from fairsweep.errors import UserError

MAX_GROUPS = 100
MAX_UNCUT = 12  # distinct numbers that can pass for codes


class Attribute(BaseModel):
    """A sensitive column. With `cuts`, a number up to and including a cut falls below it."""

    column: str
    cuts: list[float] = []
    missing: list[str] | None = None  # the words for no group, if not the table's for an empty cell

    def read(self, table: Table) -> pd.Categorical:
        column = table.find(self.column, "the sensitive attribute")
        table = table.with_missing(self.missing)
        if not self.cuts:
            return table.categories(column).rename_categories(lambda name: f"{self.column}={name}")
        values, stray = numbers(table, column)
        table.refuse(stray, column, "should hold numbers", "Correct or empty these cells.")
        codes = np.where(np.isnan(values), UNKNOWN, np.searchsorted(self.cuts, values))
        return pd.Categorical.from_codes(codes, self.ranges)

    @property
    def ranges(self) -> list[str]:
        """The names of the groups that the cuts make."""
        cuts = [f"{cut:.15g}" for cut in self.cuts]
        between = [f"{low}<{self.column}<={high}" for low, high in pairwise(cuts)]
        return [f"{self.column}<={cuts[0]}", *between, f"{self.column}>{cuts[-1]}"]


def sensitive_attributes(
    table: Table, columns: list[str], given: dict[str, list[float]], ungrouped: list[str] | None
) -> list[Attribute]:
    """`given` holds cuts by column, and under the empty name those that name none."""
    cuts = {key(name or columns[0]): values for name, values in given.items()}
    if cuts.keys() - set(map(key, columns)) or ("" in given and len(columns) > 1):
        raise UserError(
            f"dataset.cuts must name sensitive columns ({listed(columns)}), as in "
            f"'dataset.cuts={{{columns[-1]}:[25,60]}}'"
        )
    attributes = [Attribute(column=c, cuts=sorted(set(cuts.get(key(c), [])))) for c in columns]
    for each in attributes if ungrouped is not None else []:
        among_numbers = table.dialect.missing_words if each.cuts else []  # no word is a group
        each.missing = [*among_numbers, *(ungrouped or [])]
    return attributes


def cross(columns: Sequence[pd.Categorical]) -> pd.Categorical:
    """The combinations that occur. A node with any unknown value has no group."""
    codes = pd.DataFrame({position: column.codes for position, column in enumerate(columns)})
    grouped = codes.where(codes != UNKNOWN).groupby(list(codes.columns))
    names = [
        " & ".join(column.categories[int(code)] for column, code in zip(columns, row, strict=True))
        for row in grouped.size().index.to_frame().to_numpy()
    ]
    return pd.Categorical.from_codes(grouped.ngroup().fillna(UNKNOWN).astype(int), names)


def find_groups(table: Table, attributes: Sequence[Attribute]) -> pd.Categorical:
    """The groups of a table that is to be trained on. Without attributes, it has none."""
    if not attributes:
        return pd.Categorical.from_codes(np.full(len(table), UNKNOWN), [])
    groups = cross([_checked(table, attribute) for attribute in attributes])
    if not 2 <= len(groups.categories) <= MAX_GROUPS:
        columns = listed(attribute.column for attribute in attributes)
        raise UserError(
            f"{table.name}: the columns {columns} form {len(groups.categories):,} groups, and 2 to "
            f"{MAX_GROUPS} are needed. Check dataset.sensitive."
        )
    return groups


def _checked(table: Table, attribute: Attribute) -> pd.Categorical:
    column, values = attribute.column, attribute.read(table)
    where = f"{table.name}, column {column}"
    sizes = values.value_counts()
    if (sizes == 0).any():
        raise UserError(
            f"{where} has no row in the group {listed(sizes.index[sizes == 0])}. "
            "Move or remove that cut in dataset.cuts."
        )
    if attribute.cuts:
        return values
    levels = table.with_missing(attribute.missing).categories(column).categories
    numeric = levels.str.fullmatch(r"[-+\d.,e]+")
    if attribute.missing is None and not numeric.all():
        spelt = table.with_missing([]).categories(column)
        words = sorted(table.text(column)[values.isna() & spelt.notna()].unique())
        table.refuse(
            values.isna() & spelt.isin(list(map(key, MISSING))),
            column,
            f"is unclear, as {listed(words)} could be a group or a missing value",
            "List those that are missing: dataset.ungrouped=[] for none, or "
            + typed("dataset.ungrouped", words),
        )
    if len(levels) < 2:
        raise UserError(
            f"{where} holds {f'only {levels[0]}' if len(levels) else 'no value'}, so there is no "
            "other group to compare with. Check dataset.sensitive."
        )
    if numeric.sum() > MAX_UNCUT:
        raise UserError(
            f"{where} holds {numeric.sum():,} different numbers. Cut it into groups, as in "
            f"'dataset.cuts={{{column}:[25,60]}}'"
        )
    return values


def require_in_every_split(
    table: Table, attributes: Sequence[Attribute], groups: pd.Categorical, split: np.ndarray
) -> None:
    """A group that a split lacks would drop out of its gaps unseen."""
    remedy = "Label more of its nodes, or merge it with another group"
    if len(attributes) == 1 and not attributes[0].cuts:  # or a value would take other groups along
        remedy += ", or list its value in dataset.ungrouped to leave it out of the gaps"
    for group, name in enumerate(groups.categories):
        members = groups.codes == group
        sizes = np.bincount(split[members], minlength=len(SPLITS))
        for part in np.flatnonzero(sizes[:3] == 0):
            table.refuse(
                members,
                attributes[0].column,
                f"has the group {name}, with no labelled node in the {SPLITS[part]} split",
                f"{remedy}.",
            )
