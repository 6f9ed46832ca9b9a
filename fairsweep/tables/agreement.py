"""Whether our mean and a published one differ by more than their seeds explain."""

from typing import NamedTuple

from scipy.stats import ttest_ind_from_stats

from fairsweep.tables.sheet import BLANK

PUBLISHED_RUNS = 3
ROUNDING = 0.005  # the largest spread that is printed as 0.00
LEVEL = 0.05
SMALLEST = 0.5  # points; some published spreads are near zero, and would make any difference count


class Estimate(NamedTuple):
    mean: float | None
    std: float | None

    @classmethod
    def parse(cls, cell: str | float | None) -> "Estimate":
        """From a published cell: "69.32 ± 0.52", a bare mean, or nothing."""
        if cell is None:
            return cls(None, None)
        mean, _, std = str(cell).partition("±")
        return cls(float(mean), float(std) if std else None)

    def __str__(self) -> str:
        return " ± ".join(f"{value:.2f}" for value in self if value is not None) or BLANK


def p_value(ours: Estimate, runs: int, published: Estimate) -> float | None:
    """Welch's test. It needs a mean and a spread on both sides."""
    if ours.std is None or published.std is None:
        return None
    spread = max(published.std, ROUNDING)
    test = ttest_ind_from_stats(
        *ours, runs, published.mean, spread, PUBLISHED_RUNS, equal_var=False
    )
    return float(test.pvalue)
