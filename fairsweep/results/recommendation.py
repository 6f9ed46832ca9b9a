"""Which of several jobs on the same data to take, judged on validation nodes alone."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from fairsweep.evaluation.objectives import CHANCE, GAPS, USEFUL_MEAN, USEFUL_RUN, Gap
from fairsweep.results.records import Result, RunResult

Flaw = Literal["selected on test", "collapsed", "near chance", "undefined"]


def guarded_gap(run: RunResult, gap: Gap) -> float:
    """One seed's validation gap. A collapsed seed gets the worst possible value."""
    return GAPS[gap].worst if run["collapsed"] else GAPS[gap].guarded(run["val"])


def objectives(runs: Sequence[RunResult], gap: Gap) -> tuple[float, float]:
    """Mean validation AUC, to maximise, and mean guarded gap, to minimise."""
    return fmean(_validated(runs, "auc")), fmean(guarded_gap(run, gap) for run in runs)


def runs_above_floors(result: Result) -> int:
    """Under `trainer.selection=fairest`, the runs whose gaps played a part in the selection."""
    trainer, runs = result["config"]["trainer"], result["runs"]
    reached = zip(_validated(runs, "accuracy"), _validated(runs, "auc"), strict=True)
    return sum(a > trainer["min_accuracy"] and auc > trainer["min_auc"] for a, auc in reached)


def _validated(runs: Sequence[RunResult], metric: str) -> list[float]:
    return [math.nan if (value := run["val"][metric]) is None else value for run in runs]


def pareto_front(points: Sequence[tuple[float, float]]) -> list[int]:
    """Positions of the (AUC, gap) points that no other beats on both, from the smallest gap up."""
    front: list[int] = []
    for index in sorted(range(len(points)), key=lambda i: (points[i][1], -points[i][0])):
        if not front or points[index][0] > points[front[-1]][0]:
            front.append(index)
    return front


def flaw(result: Result, gap: Gap) -> Flaw | None:
    """What keeps a job off the front, whatever its AUC and gap."""
    runs = result["runs"]
    if result.get("selected_on_test"):
        return "selected on test"
    if any(run["collapsed"] for run in runs):
        return "collapsed"
    needed = ("auc", "balanced_accuracy", *GAPS[gap].parts)
    if any(run["val"].get(metric) is None for run in runs for metric in needed):
        return "undefined"
    balanced = _validated(runs, "balanced_accuracy")
    return "near chance" if fmean(balanced) < USEFUL_MEAN or min(balanced) < USEFUL_RUN else None


def front(results: Sequence[Result], gap: Gap) -> list[int]:
    """Positions of the results on the Pareto front, from the smallest gap up. None has a flaw."""
    usable = [i for i, result in enumerate(results) if flaw(result, gap) is None]
    return [usable[i] for i in pareto_front([objectives(results[i]["runs"], gap) for i in usable])]


def recommend(results: Sequence[Result], gap: Gap, max_gap: float | None) -> int | None:
    """The position of the result to take, or None when none qualifies.

    Under `max_gap` it is the best AUC within that gap. Without, it is the best AUC minus gap among
    the jobs that keep half of the front's best lead over chance in balanced accuracy.
    """
    points = {i: objectives(results[i]["runs"], gap) for i in front(results, gap)}
    if max_gap is not None:
        within = (i for i in points if points[i][1] <= max_gap)
        return max(within, key=lambda i: points[i][0], default=None)
    leads = {i: fmean(_validated(results[i]["runs"], "balanced_accuracy")) - CHANCE for i in points}
    strong = (i for i in points if leads[i] >= max(leads.values()) / 2)
    return max(strong, key=lambda i: points[i][0] - points[i][1], default=None)
