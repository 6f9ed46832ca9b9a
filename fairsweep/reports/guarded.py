"""The gap that fronts and limits rest on, measured alike on validation and on test nodes."""

from statistics import fmean
from typing import Literal, NamedTuple

from fairsweep.evaluation.objectives import GAPS, Gap
from fairsweep.evaluation.summary import Split
from fairsweep.results.records import Result


class GuardedGap(NamedTuple):
    mean: float
    low: float
    high: float
    sides: list[float]  # the means at the model's threshold and at the base rate


def guarded(result: Result, split: Split, gap: Gap) -> GuardedGap | None:
    """None where it is undefined. A collapsed job counts as it was measured.

    The interval takes the larger of the sides' ends, and its top also rises by what taking the
    larger side run by run adds to the mean.
    """
    summary, objective = result["summary"][split], GAPS[gap]
    own, at_base_rate = objective.sides
    if any(m not in summary or summary[m]["mean"] is None for m in ("auc", *own, *at_base_rate)):
        return None

    def sums(end: Literal["mean", "low", "high"]) -> list[float]:
        sides = ((summary[name][end] or 0.0 for name in side) for side in objective.sides)
        return list(map(objective.total, sides))

    lows, highs = (sums("high"), sums("low")) if objective.ratio else (sums("low"), sums("high"))
    mean = fmean(objective.guarded(run[split]) for run in result["runs"])
    high = min(max(highs) + mean - max(sums("mean")), objective.worst)
    return GuardedGap(mean, max(lows), high, sums("mean"))
