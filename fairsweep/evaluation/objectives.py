"""The gaps that a search may aim at, and what a model must reach to be of use."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator

from fairsweep.evaluation.metrics import METRICS, Metrics

CHANCE = 50.0
USEFUL_MEAN = 55.0  # balanced accuracy, over a job's runs
USEFUL_RUN = 52.0  # and of each, so that no useless run lowers the mean gap


@dataclass(frozen=True)
class Objective:
    """The sum of some metrics."""

    parts: tuple[str, ...]

    @property
    def label(self) -> str:
        return " + ".join(METRICS[part].label for part in self.parts)

    @property
    def worst(self) -> float:
        return 100.0 * len(self.parts)

    @property
    def sides(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The parts at the model's threshold, and at the base rate."""
        return self.parts, tuple(METRICS[part].guard or part for part in self.parts)

    def guarded(self, metrics: Metrics) -> float:
        """The larger side, so that approving nearly everyone does not pay. Undefined is worst."""
        sides = [[metrics.get(name) for name in side] for side in self.sides]
        if any(None in side for side in sides):
            return self.worst
        return max(sum(filter(None, side), 0.0) for side in sides)


GAPS = {"sp_eo": Objective(("delta_sp", "delta_eo"))} | {
    name: Objective((name,)) for name, metric in METRICS.items() if metric.objective
}
DEFAULT_GAP = "sp_eo"


def _known(gap: str) -> str:
    if gap not in GAPS:
        *others, last = map(repr, GAPS)
        raise ValueError(f"should be {', '.join(others)} or {last}")
    return gap


Gap = Annotated[str, AfterValidator(_known)]  # a key of GAPS
ParityGap = Literal["sp_eo", "delta_sp", "delta_eo"]  # those that the penalty and thresholds close
