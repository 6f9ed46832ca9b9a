"""The people to be scored, read from their table as the training table was."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairsweep.data.missing import spread_out
from fairsweep.data.own.encoding import Encoding
from fairsweep.data.own.links import node_ids
from fairsweep.data.own.reading import Input, read_table
from fairsweep.data.own.table import Dialect, Table
from fairsweep.errors import UserError


@dataclass(frozen=True, eq=False)
class People:
    table: Table
    ids: pd.Series
    x: np.ndarray
    observed: np.ndarray

    @classmethod
    def read(
        cls,
        nodes: Input,
        dialect: Dialect,
        encoding: Encoding,
        others: Sequence[str],
        mean: np.ndarray,
    ) -> Self:
        """`others` are columns that the encoding does not need. `mean` fills an empty row."""
        wanted = [*filter(None, [encoding.id]), *encoding.columns, *others]
        table = read_table(nodes, dialect, wanted).with_header(wanted)
        if encoding.widths and int(table.columns[-1]) not in encoding.widths:
            raise UserError(
                f"{table.name} has {table.columns[-1]} columns. The model was trained without a "
                f"header, so it needs the same {encoding.widths[-1]} in the same order."
            )
        ids = node_ids(table, encoding.id and table.find(encoding.id, "the model"))
        observed = encoding.observed(table)
        x = spread_out(encoding.transform(table.only(observed)), observed, mean)
        return cls(table, ids, x, observed)

    def with_ids(self, ids: pd.Series, mean: np.ndarray) -> Self:
        """Any ids past the table's rows are people without attributes."""
        observed = np.pad(self.observed, (0, len(ids) - len(self.ids)))
        x = self.x if observed.all() else spread_out(self.x[self.observed], observed, mean)
        return type(self)(self.table, ids, x, observed)
