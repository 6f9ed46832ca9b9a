"""How a table becomes a model's input. It is plain data, so that it can be saved as JSON."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, FiniteFloat

from fairsweep.components import Positive
from fairsweep.data.own.groups import Attribute, cross
from fairsweep.data.own.numbers import days, numbers
from fairsweep.data.own.table import TRUTH, Decimal, Table, key, listed
from fairsweep.data.own.weights import Weighting
from fairsweep.data.similarity import Similarity
from fairsweep.errors import UserError

log = logging.getLogger(__name__)

MAX_VALUES = 2 * 10**9  # nodes x features
LARGEST = 1e30  # leaves single precision some room

Quantity = Literal["number", "date", "boolean"]
Values = TypeVar("Values", float, np.ndarray)
EXPECTED = {"number": "numbers", "date": "dates such as 2024-01-31", "boolean": "yes or no"}


class Feature(BaseModel):
    """One column of the input.

    A quantity is `(value - centre) / scale`, with `fill` for an empty cell and the nearer limit for
    a value beyond `limits`. The other kinds are 1 or 0: whether the cell is empty, whether it holds
    `value`, whether the node is in that group. One of `structure` comes from the links alone.
    """

    kind: Quantity | Literal["empty", "category", "group", "structure"]
    column: str
    value: str | None = None
    fill: FiniteFloat = 0
    centre: FiniteFloat = 0
    scale: Positive = 1
    limits: tuple[FiniteFloat, FiniteFloat] | None = None

    def scaled(self, values: Values) -> Values:
        return (values - self.centre) / self.scale

    @property
    def is_attribute(self) -> bool:
        """Whether it comes from an ordinary column of the table."""
        return self.kind not in ("group", "structure")

    @property
    def marks_empty(self) -> bool:
        return self.kind == "empty" or (self.kind == "category" and self.value is None)

    @property
    def name(self) -> str:
        if self.marks_empty:
            return f"{self.column} is empty"
        if not self.is_attribute:
            return str(self.value)
        return f"{self.column}={self.value}" if self.kind == "category" else self.column


class Encoding(BaseModel):
    id: str | None
    missing: list[str] | None = None
    decimal: Decimal | None = None
    edge_columns: list[str] | None = None
    edge_unused: list[str] = []
    weighting: Weighting | None = None
    edge_only_nodes: bool = False
    widths: list[int] = []  # if the table has no header, how many columns it may have
    features: list[Feature]
    groups: list[str] = []  # those of the training graph
    constant: list[str] = []  # columns that gave no feature
    scale: bool = True  # if not, quantities are scaled for similarity alone
    sensitive: list[Attribute] = []
    use_sensitive: bool = False
    similarity: Similarity | None = None
    outcomes: tuple[str, str] | None = None  # what decisions 0 and 1 predict, such as repaid=yes

    @property
    def inputs(self) -> list[Feature]:
        return self._features(self.use_sensitive)

    @property
    def structure(self) -> list[int]:
        """The positions of the inputs that come from the links. `transform` leaves them zero."""
        return [at for at, feature in enumerate(self.inputs) if feature.kind == "structure"]

    @property
    def linked(self) -> bool:
        """Whether the training graph had edges, given or built."""
        return not self.similarity or self.similarity.neighbours > 0

    @property
    def columns(self) -> list[str]:
        """The columns that a table must have, apart from its ids."""
        grouped = self.use_sensitive or (self.similarity and self.similarity.use_sensitive)
        names = [feature.column for feature in self.features if feature.is_attribute]
        names += [attribute.column for attribute in self.sensitive if grouped]
        return list(dict.fromkeys(names))

    def observed(self, table: Table) -> np.ndarray:
        """Which rows have attributes: a value in any column that gives a feature."""
        columns = dict.fromkeys(feature.column for feature in self.features if feature.is_attribute)
        if not columns:
            return np.ones(len(table), dtype=bool)
        return table.filled(table.find(column, "the model") for column in columns)

    def transform(self, table: Table) -> np.ndarray:
        return self._matrix(table, self.inputs, self.scale)

    def points(self, table: Table) -> np.ndarray:
        """The rows as `similarity` compares them."""
        assert self.similarity
        return self._matrix(table, self._features(self.similarity.use_sensitive), scale=True)

    def check_new_values(self, table: Table) -> None:
        if self.groups and self.sensitive[0].column in self.columns:
            groups = cross([attribute.read(table) for attribute in self.sensitive])
            learnt = [key(group) for group in self.groups]
            table.refuse(
                np.isin(groups.codes, np.flatnonzero(~groups.categories.map(key).isin(learnt))),
                table.find(self.sensitive[0].column, "the model"),
                "has groups that the model does not know",
                f"It uses the group, and knows {listed(self.groups)}. Respell these cells.",
            )
        known = defaultdict(list)
        for feature in self.inputs:
            if feature.kind == "category":
                known[feature.column].append(feature.value)
        for column, values in known.items():
            cells = table.categories(table.find(column, "the model"))
            new = cells[cells.notna() & ~cells.isin(values)]
            if len(new):
                log.warning(
                    f"{table.name}, column {column}: {len(new):,} of {len(table):,} rows hold a "
                    f"value that the model has not learnt ({listed(new.unique(), 3)}), which "
                    "counts as none of the others."
                )

    def _features(self, use_sensitive: bool) -> list[Feature]:
        return [feature for feature in self.features if use_sensitive or feature.kind != "group"]

    def _matrix(self, table: Table, features: Sequence[Feature], scale: bool) -> np.ndarray:
        if len(table) * len(features) > MAX_VALUES:
            raise UserError(
                f"{table.name}: {len(table):,} nodes x {len(features):,} features are beyond the "
                f"limit of {MAX_VALUES:,} values"
            )
        x = np.empty((len(features), len(table)), dtype=np.float32)
        rows = iter(x)
        for _, run in groupby(features, lambda feature: (feature.kind == "group", feature.column)):
            block = list(run)
            values = self._values(table, block[0])
            for feature in block:
                next(rows)[:] = _encoded(feature, values, scale)
        return np.ascontiguousarray(x.T)

    def _values(self, table: Table, first: Feature) -> np.ndarray | pd.Categorical:
        if first.kind == "group":
            return cross([attribute.read(table) for attribute in self.sensitive])
        if first.kind == "structure":
            return np.zeros(len(table))
        column = table.find(first.column, "the model")
        if first.kind in ("category", "empty"):
            return table.categories(column)
        values, stray = quantities(table, column, first.kind)
        remedy = "Correct or empty these cells."
        table.refuse(stray, column, f"should hold {EXPECTED[first.kind]}", remedy)
        return values


def range_encoding(
    features: pd.DataFrame, id: str | None, sensitive: Attribute, value: object, scale: bool
) -> Encoding:
    """A published recipe: numbers, scaled to [-1, 1], and whether `sensitive` equals `value`."""
    described = []
    for column, low, high in zip(features, features.min(), features.max(), strict=True):
        if column == sensitive.column:
            group = sensitive.ranges[-1] if sensitive.cuts else f"{column}={key(str(value))}"
            feature = Feature(kind="group", column=column, value=group)
        else:
            half, fill = (high - low or 1) / 2, features[column].median()
            scaling = {"centre": low + half, "scale": half, "limits": limits_around(low, high)}
            feature = Feature(kind="number", column=column, fill=fill, **scaling)
        described.append(feature)
    used = sensitive.column in features
    return Encoding(
        id=id, features=described, scale=scale, sensitive=[sensitive], use_sensitive=used
    )


def limits_around(low: float, high: float) -> tuple[float, float]:
    """Room for new people, with a bound on what one cell can do to its node's neighbours."""
    margin = high - low or 1
    return low - margin, high + margin


def quantities(table: Table, column: str, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where there is none, and which cells hold something else."""
    if kind == "boolean":
        cells = table.categories(column)
        values = np.array([TRUTH.get(level, np.nan) for level in cells.categories] + [np.nan])
        return values[cells.codes], np.isnan(values[cells.codes]) & cells.notna()
    values, stray = days(table, column) if kind == "date" else numbers(table, column)
    table.refuse(
        np.abs(values) > LARGEST, column, f"has numbers beyond {LARGEST:g}", "Use a larger unit."
    )
    return values, stray


def _encoded(feature: Feature, values: np.ndarray | pd.Categorical, scale: bool) -> np.ndarray:
    if not isinstance(values, np.ndarray):
        return values.isna() if feature.value is None else values.isin([feature.value])
    if feature.kind == "empty":
        return np.isnan(values)
    filled = np.where(np.isnan(values), feature.fill, values)
    filled = filled.clip(*feature.limits) if feature.limits else filled
    return feature.scaled(filled) if scale else filled
