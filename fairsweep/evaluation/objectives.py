"""What a search optimises and a recommendation rests on. Validation metrics only."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from fairsweep.files import Json

Gap = Literal["sp_eo", "delta_sp", "delta_eo"]
GAP_PARTS: dict[Gap, tuple[str, ...]] = {
    "sp_eo": ("delta_sp", "delta_eo"),
    "delta_sp": ("delta_sp",),
    "delta_eo": ("delta_eo",),
}
GAP_NAMES: dict[Gap, str] = {"sp_eo": "ΔSP + ΔEO", "delta_sp": "ΔSP", "delta_eo": "ΔEO"}


def worst_gap(gap: Gap) -> float:
    return 100.0 * len(GAP_PARTS[gap])


def guarded_gap(run: Json, gap: Gap) -> float:
    """One seed's validation gap, such that approving nearly everyone does not pay.

    It is the larger of the gaps at the model's threshold and at the base rate. A collapsed seed,
    or one whose gap is undefined, gets the worst possible value.
    """
    parts = GAP_PARTS[gap]
    sides = [[run["val"][part + suffix] for part in parts] for suffix in ("", "_at_base_rate")]
    if run["collapsed"] or any(None in side for side in sides):
        return worst_gap(gap)
    return max(sum(side) for side in sides)


def objectives(runs: Sequence[Json], gap: Gap) -> tuple[float, float]:
    """Mean validation AUC, to maximise, and mean guarded gap, to minimise."""
    return fmean(run["val"]["auc"] for run in runs), fmean(guarded_gap(run, gap) for run in runs)


def runs_above_floors(result: Json) -> int:
    """Under `trainer.selection=fairest`, the runs whose gaps played a part in the selection."""
    trainer = result["config"]["trainer"]
    return sum(
        all(run["val"][metric] > trainer[f"min_{metric}"] for metric in ("accuracy", "auc"))
        for run in result["runs"]
    )


def pareto_front(points: Sequence[tuple[float, float]]) -> list[int]:
    """Positions of the (AUC, gap) points that no other beats on both, from the smallest gap up."""
    front: list[int] = []
    for index in sorted(range(len(points)), key=lambda i: (points[i][1], -points[i][0])):
        if not front or points[index][0] > points[front[-1]][0]:
            front.append(index)
    return front
