"""The gap that fronts and limits rest on, measured alike on validation and on test people."""

from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.objectives import GAPS, Gap, Objective
from fairsweep.evaluation.summary import Figure, Split
from fairsweep.results.recommendation import judged_figures
from fairsweep.results.records import Result
from fairsweep.results.wording import gap_in_words

AT_BASE_RATE = (
    " when it gives as many positive decisions as there are positive outcomes, which a limit also"
    " covers"
)
UNDEFINED = Figure(value=None, low=None, high=None)
GAP_METRICS = {name for name in METRICS if name.startswith("delta_")} | {
    name for objective in GAPS.values() for side in objective.sides for name in side
}


def guarded_gaps(result: Result, split: Split) -> dict[Gap, Figure]:
    """Those of the job's model. A collapsed one has none."""
    figures = {} if result["model"]["collapsed"] else judged_figures(result, split)
    return {gap: _guarded(figures, objective) for gap, objective in GAPS.items()}


def tested_gap_in_words(result: Result, gap: Gap) -> str:
    """It says where the guard makes the gap larger than the parts that are shown beside it."""
    tested, objective = guarded_gaps(result, "test")[gap], GAPS[gap]
    own = objective.total(result["model"]["test"][part]["value"] or 0 for part in objective.parts)
    guarded = round(tested["value"] or 0, 1) > round(own, 1)
    return gap_in_words(gap, tested) + AT_BASE_RATE * guarded


def _guarded(figures: dict[str, Figure], objective: Objective) -> Figure:
    """Each end of the interval is the larger of the two sides' ends."""
    parts = {name: figures.get(name, UNDEFINED) for side in objective.sides for name in side}
    ends = ({name: part[end] for name, part in parts.items()} for end in ("value", "low", "high"))
    value, low, high = (None if None in end.values() else objective.guarded(end) for end in ends)
    if objective.ratio:
        low, high = high, low
    return Figure(value=value, low=low, high=high)
