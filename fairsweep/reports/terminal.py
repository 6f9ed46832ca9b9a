"""The recommendations and comparisons as text."""

from collections.abc import Iterator, Sequence

from fairsweep.evaluation.metrics import METRICS
from fairsweep.reports.advice import Advice, advise
from fairsweep.reports.baseline import Comparison
from fairsweep.reports.commands import Commands
from fairsweep.reports.jobs import FinishedJob
from fairsweep.reports.tradeoffs import Tradeoff
from fairsweep.results.recommendation import flaw


def print_findings(
    tradeoffs: Sequence[Tradeoff], comparisons: Sequence[Comparison], commands: Commands
) -> None:
    for tradeoff in tradeoffs:
        job = tradeoff.recommended
        print(f"{tradeoff.title}{_origins(job) if job else ''}")
        print(*(text for text, _ in lines(advise(tradeoff, commands))), "", sep="\n")
    for comparison in comparisons:
        print(*_verdicts(comparison), sep="\n")
    compared = {comparison.tradeoff.title for comparison in comparisons}
    if compared and (left := [t.title for t in tradeoffs if t.title not in compared]):
        print(f"No job was compared with a baseline on: {'; '.join(left)}\n")


def lines(advice: Advice) -> Iterator[tuple[str, str | None]]:
    """What the page's first screen says, with a style for each line."""
    yield f"{advice.headline}. {advice.reason}".strip(), "bold"
    if advice.verdict:
        yield advice.verdict, "bold"
    for block in (*advice.groups, *advice.figures):
        yield f"{block.title}:", "bold"
        yield from ((f"  {line}", None) for line in block.lines)
    yield from ((caution, "yellow") for caution in advice.cautions)
    yield "", None
    yield from ((f"{name}: {path}", None) for name, path in advice.files.items())
    for step in advice.steps:
        yield step.text, None
        if step.command:
            yield f"  {step.command}", None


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
