"""The page and the terminal lines of `fairsweep evaluate`."""

from collections.abc import Iterator

from fairsweep.evaluation.metrics import HEADLINE, METRICS
from fairsweep.evaluation.objectives import FOUR_FIFTHS
from fairsweep.evaluation.summary import Figure
from fairsweep.reports.evidence import evidence, name_worst, triples
from fairsweep.reports.templates import render
from fairsweep.results.evaluation import Evaluation
from fairsweep.results.wording import MEANINGS, group_sentences

FIRST = [*HEADLINE, "impact_ratio", "positive_rate"]


def page(evaluation: Evaluation) -> str:
    metrics = evaluation["metrics"]
    data = evidence(evaluation["groups"], evaluation["slices"])
    data["headline"] = [name for name in FIRST if metrics[name]["value"] is not None]
    return render(
        "evaluation.html",
        ["evaluation.js"],
        data | {"figures": triples(metrics), "meanings": MEANINGS},
        title=evaluation["table"],
        notes=evaluation["notes"],
        groups=group_sentences(evaluation["groups"]),
        cautions=evaluation["cautions"],
        verdict=_four_fifths(metrics["impact_ratio"]),
    )


def lines(evaluation: Evaluation) -> Iterator[str]:
    yield from evaluation["notes"]
    yield from group_sentences(evaluation["groups"])
    yield f"\n{'%':<30}{'Value':>5}  95% interval"
    for name, figure in evaluation["metrics"].items():
        if figure["value"] is not None:
            interval = f"{figure['low']:.1f} to {figure['high']:.1f}"
            yield f"{METRICS[name].label:<30}{figure['value']:>5.1f}  {interval}"
    yield ""
    worst = evaluation["worst_slice"]
    found = [_four_fifths(evaluation["metrics"]["impact_ratio"]), worst and name_worst(worst)]
    yield from filter(None, [*found, *evaluation["cautions"]])


def _four_fifths(ratio: Figure) -> str | None:
    value, low, high, limit = ratio["value"], ratio["low"], ratio["high"], 100 - FOUR_FIFTHS
    if value is None or low is None or high is None:
        return None
    side = "meets" if round(value, 9) >= limit else "falls short of"
    sure = "but its interval spans that line" if low < limit <= high else "and so does its interval"
    return f"The impact ratio {side} four fifths, {sure}."
