"""The recommendations and comparisons as text."""

from collections.abc import Iterator, Sequence

from fairsweep.evaluation.metrics import HEADLINE, METRICS
from fairsweep.reports.baseline import Comparison
from fairsweep.reports.guarded import guarded
from fairsweep.reports.jobs import FinishedJob
from fairsweep.reports.tradeoffs import Tradeoff
from fairsweep.results.recommendation import flaw


def print_findings(tradeoffs: Sequence[Tradeoff], comparisons: Sequence[Comparison]) -> None:
    for tradeoff in tradeoffs:
        print(_advice(tradeoff))
    for comparison in comparisons:
        print(*_verdicts(comparison), sep="\n")
    compared = {comparison.tradeoff.title for comparison in comparisons}
    if compared and (left := [t.title for t in tradeoffs if t.title not in compared]):
        print(f"No job was compared with a baseline on: {'; '.join(left)}\n")


def _advice(tradeoff: Tradeoff) -> str:
    job = tradeoff.recommended
    if job is None:
        return f"{tradeoff.title}: nothing qualifies. {tradeoff.reason()}\n"
    test = job.result["summary"]["test"]
    values = ", ".join(
        f"{METRICS[m].label} {_interval(test[m]['mean'], test[m]['low'], test[m]['high'])}"
        for m in HEADLINE
    )
    gap = guarded(job.result, "test", tradeoff.gap)
    limited = _interval(gap.mean, gap.low, gap.high) if gap else "undefined"
    lines = [
        f"{tradeoff.title}: {tradeoff.headline().lower()}{_origins(job)}. {tradeoff.reason()}",
        f"Test: {values}",
        f"Test, {tradeoff.gap_name} (the larger at its threshold or at the base rate): {limited}",
        *tradeoff.cautions(job),
        job.command,
    ]
    return "\n  ".join(lines) + "\n"


def _origins(job: FinishedJob) -> str:
    return f" ({', '.join(job.origins)})" if job.origins else ""


def _interval(mean: float | None, low: float | None, high: float | None, sign: str = "") -> str:
    if mean is None:
        return "undefined"
    ends = "" if low is None else f" [{low:{sign}z.1f}, {high:{sign}z.1f}]"
    return f"{mean:{sign}z.1f}{ends}"


def _verdicts(comparison: Comparison) -> Iterator[str]:
    tradeoff, baseline = comparison.tradeoff, comparison.baseline
    label = comparison.baseline_label
    yield f"{tradeoff.title}: each job minus job {baseline.number} ({label}), on test"
    if comparison.warning:
        yield f"  {comparison.warning}"
    for job, found in comparison.rows:
        problem = flaw(job.result, tradeoff.gap)
        mark = f" ({problem})" if problem else ""
        yield f"  Job {job.number}{_origins(job)}: {tradeoff.label(job)}{mark}"
        if isinstance(found, str):
            yield f"    {found}"
            continue
        for metric, difference in found.items():
            interval = _interval(difference.mean, difference.low, difference.high, "+")
            verdict = comparison.verdict(job, difference)
            yield f"    {METRICS[metric].label:<21}{interval:>25}  {verdict}"
    yield f"{comparison.note}\n"
