"""Which of several jobs on the same data to take, judged on validation nodes alone."""

from collections.abc import Sequence

from fairsweep.evaluation.objectives import Gap, objectives, pareto_front
from fairsweep.files import Json


def front(results: Sequence[Json], gap: Gap) -> list[int]:
    """Positions of the results on the Pareto front, from the smallest gap up. None is collapsed."""
    usable = [i for i, r in enumerate(results) if not any(run["collapsed"] for run in r["runs"])]
    return [usable[i] for i in pareto_front([objectives(results[i]["runs"], gap) for i in usable])]


def recommend(results: Sequence[Json], gap: Gap, max_gap: float | None) -> int | None:
    """The position of the result to take, or None when none qualifies."""
    points = {i: objectives(results[i]["runs"], gap) for i in front(results, gap)}
    if max_gap is None:
        return max(points, key=lambda i: points[i][0] - points[i][1], default=None)
    return max((i for i in points if points[i][1] <= max_gap), key=points.__getitem__, default=None)
