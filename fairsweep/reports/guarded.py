"""The gap that fronts and limits rest on, measured alike on validation and on test nodes."""

from fairsweep.evaluation.objectives import GAP_PARTS, Gap, objectives
from fairsweep.files import Json


def guarded(result: Json, part: str, gap: Gap) -> Json:
    """`mean`, `low` and `high`, and the two `sides`: at the model's threshold and the base rate.

    A collapsed job counts where it was measured. The interval takes the larger of the sides' ends,
    and its top also rises by what taking the larger side run by run adds to the mean.
    """
    summary = result["summary"][part]
    sides = [[summary[name + kind] for name in GAP_PARTS[gap]] for kind in ("", "_at_base_rate")]
    if any(entry["mean"] is None for entry in (summary["auc"], *sides[0], *sides[1])):
        return dict.fromkeys(("mean", "low", "high", "sides"))
    means, lows, highs = (
        [sum(entry[end] for entry in side) for side in sides] for end in ("mean", "low", "high")
    )
    _, mean = objectives([{"val": run[part], "collapsed": False} for run in result["runs"]], gap)
    high = min(max(highs) + mean - max(means), 100.0 * len(GAP_PARTS[gap]))
    return {"mean": mean, "low": max(lows), "high": high, "sides": means}
