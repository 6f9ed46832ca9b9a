"""The gap that fronts and limits rest on, measured alike on validation and on test people."""

from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.objectives import GAPS, Gap, Objective
from fairsweep.evaluation.summary import Figure, Split
from fairsweep.results.recommendation import judged_figures
from fairsweep.results.records import Result

UNDEFINED = Figure(value=None, low=None, high=None)
GAP_METRICS = {name for name in METRICS if name.startswith("delta_")} | {
    name for objective in GAPS.values() for side in objective.sides for name in side
}


def guarded_gaps(result: Result, split: Split) -> dict[Gap, Figure]:
    """Those of the job's model. A collapsed one has none."""
    figures = {} if result["model"]["collapsed"] else judged_figures(result, split)
    return {gap: _guarded(figures, objective) for gap, objective in GAPS.items()}


def _guarded(figures: dict[str, Figure], objective: Objective) -> Figure:
    """Each end of the interval is the larger of the two sides' ends."""
    parts = {name: figures.get(name, UNDEFINED) for side in objective.sides for name in side}
    ends = ({name: part[end] for name, part in parts.items()} for end in ("value", "low", "high"))
    value, low, high = (None if None in end.values() else objective.guarded(end) for end in ends)
    if objective.ratio:
        low, high = high, low
    return Figure(value=value, low=low, high=high)
