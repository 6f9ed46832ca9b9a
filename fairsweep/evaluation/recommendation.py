"""Which of several jobs on the same data to take, judged on validation nodes alone."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from fairsweep.evaluation.objectives import GAP_PARTS, Gap, objectives, pareto_front
from fairsweep.files import Json

Flaw = Literal["selected on test", "collapsed", "near chance", "undefined"]
CHANCE = 50.0
USEFUL_MEAN = 55.0  # balanced accuracy, over the runs
USEFUL_RUN = 52.0  # and of each, so that no useless run lowers the mean gap


def flaw(result: Json, gap: Gap) -> Flaw | None:
    """What keeps a job off the front, whatever its AUC and gap."""
    runs = result["runs"]
    if result.get("selected_on_test"):
        return "selected on test"
    if any(run["collapsed"] for run in runs):
        return "collapsed"
    needed = ("auc", "balanced_accuracy", *GAP_PARTS[gap])
    if any(run["val"][metric] is None for run in runs for metric in needed):
        return "undefined"
    balanced = [run["val"]["balanced_accuracy"] for run in runs]
    return "near chance" if fmean(balanced) < USEFUL_MEAN or min(balanced) < USEFUL_RUN else None


def front(results: Sequence[Json], gap: Gap) -> list[int]:
    """Positions of the results on the Pareto front, from the smallest gap up. None has a flaw."""
    usable = [i for i, result in enumerate(results) if flaw(result, gap) is None]
    return [usable[i] for i in pareto_front([objectives(results[i]["runs"], gap) for i in usable])]


def recommend(results: Sequence[Json], gap: Gap, max_gap: float | None) -> int | None:
    """The position of the result to take, or None when none qualifies.

    Under `max_gap` it is the best AUC within that gap. Without, it is the best AUC minus gap among
    the jobs that keep half of the front's best lead over chance in balanced accuracy.
    """
    points = {i: objectives(results[i]["runs"], gap) for i in front(results, gap)}
    if max_gap is not None:
        within = (i for i in points if points[i][1] <= max_gap)
        return max(within, key=lambda i: points[i][0], default=None)
    leads = {
        i: fmean(run["val"]["balanced_accuracy"] for run in results[i]["runs"]) - CHANCE
        for i in points
    }
    strong = (i for i in points if leads[i] >= max(leads.values()) / 2)
    return max(strong, key=lambda i: points[i][0] - points[i][1], default=None)
