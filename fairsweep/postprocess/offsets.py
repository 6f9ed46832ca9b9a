"""The offsets that a saved model adds to its scores."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, FiniteFloat

from fairsweep.data.own.groups import Attribute, cross
from fairsweep.data.own.table import Table, key, listed


class Offsets(BaseModel):
    groups: dict[str, FiniteFloat]
    unknown: FiniteFloat

    @classmethod
    def named(cls, names: Sequence[str], values: np.ndarray) -> Self:
        *known, unknown = values.tolist()
        return cls(groups=dict(zip(names, known, strict=True)), unknown=unknown)

    @property
    def typical(self) -> float:
        return float(np.mean(list(self.groups.values())))

    def of_rows(self, table: Table, sensitive: Sequence[Attribute], nodes: int) -> np.ndarray:
        """Each row's offset. Nodes beyond the table's rows have no known group."""
        columns = [table.find(each.column, "the model's threshold per group") for each in sensitive]
        groups = cross([attribute.read(table) for attribute in sensitive])
        learnt = {key(name): offset for name, offset in self.groups.items()}
        values = [*(learnt.get(key(name), np.nan) for name in groups.categories), self.unknown]
        offsets = np.array(values, dtype=np.float32)[groups.codes]
        table.refuse(
            np.isnan(offsets),
            columns[0],
            "has groups that the model does not know",
            f"It has thresholds for {listed(self.groups)}. Respell these cells, or empty them to "
            "use the threshold for an unknown group.",
        )
        return np.pad(offsets, (0, nodes - len(table)), constant_values=self.unknown)
