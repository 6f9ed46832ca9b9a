"""The operating point: what share of people gets the positive decision."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from fairsweep.data.dataset import Dataset

RARE = 0.1  # a method's own threshold flags several times as many people as carry so rare a label


@dataclass(frozen=True, kw_only=True)
class Decision:
    rate: Annotated[float, Field(gt=0, lt=1)] | Literal["auto"] | None

    def rate_on(self, dataset: Dataset) -> float | None:
        """None leaves the threshold to the method."""
        if self.rate != "auto":
            return self.rate
        if dataset.class_names:
            return None
        base_rate = float(dataset.labels[dataset.rows(dataset.validating)].mean())
        return base_rate if 0 < min(base_rate, 1 - base_rate) < RARE else None
