"""A choice and its verdict in plain words, for the terminal, the report and MLflow alike."""

from collections.abc import Sequence

from fairsweep.evaluation.comparison import Change, judged
from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.verdict import Verdict
from fairsweep.results.recommendation import Standing, strong

MEANINGS = {
    "delta_sp": "The gap between groups in their share of positive decisions",
    "delta_eo": "The gap in positive decisions among people whose outcome is positive",
    "delta_fpr": "The gap in positive decisions among people whose outcome is negative",
    "auc": "How well it ranks people",
    "balanced_accuracy": "How often it decides right, with both outcomes counting equally",
}
JUDGEMENTS = {"better": "better", "worse": "worse", "not distinguishable": "within chance"}


def reason_without_limit(standings: Sequence[Standing], gap: str) -> str:
    if not strong(standings)[0].shown:
        return f"The best validation AUC. Its {gap} is within chance there, so no AUC is given up."
    return f"The best validation AUC minus {gap}, with the gap's noise discounted."


def sentences(verdict: Verdict) -> list[str]:
    """The finding, and then a sentence for each metric."""
    people, label = f"{verdict['people']:,} held-out people", METRICS[verdict["metric"]].label
    compared = "than the plain one, which ignores fairness"
    finding = {
        "fairer": f"On {people}, the recommended model is fairer {compared}, by {label}.",
        "less fair": f"On {people}, the recommended model is less fair {compared}, by {label}.",
        "not shown": f"The {people} do not show that the recommended model is fairer {compared}.",
        "plain": "The recommended model is the plain one, which ignores fairness: on validation,"
        f" no other was a better choice. Its figures are from {people}.",
    }[verdict["finding"]]
    alone = verdict["finding"] == "plain"
    return [finding, *(_sentence(*each, alone) for each in verdict["changes"].items())]


def _sentence(metric: str, change: Change, alone: bool) -> str:
    label = METRICS[metric].label
    subject = f"{MEANINGS[metric]} ({label})" if metric in MEANINGS else label
    before, after, low, high = change["before"], change["after"], change["low"], change["high"]
    if before is None or after is None or low is None or high is None:
        return f"{subject} cannot be measured on these people."
    if alone:
        return f"{subject} is {after:.1f}."
    return (
        f"{subject} goes from {before:.1f} to {after:.1f}: {JUDGEMENTS[judged(metric, low, high)]}"
        f" (95% interval of the change: {low:+z.1f} to {high:+z.1f})."
    )
