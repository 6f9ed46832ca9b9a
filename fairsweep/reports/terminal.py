"""The recommendations and comparisons as text."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from fairsweep.evaluation.comparison import METRICS
from fairsweep.evaluation.names import METRIC_NAMES
from fairsweep.evaluation.recommendation import flaw
from fairsweep.files import Json
from fairsweep.reports.baseline import Comparison
from fairsweep.reports.boards import Board
from fairsweep.reports.guarded import guarded
from fairsweep.reports.jobs import Job


def print_findings(boards: Sequence[Board], comparisons: Sequence[Comparison]) -> None:
    for board in boards:
        print(_advice(board))
    for comparison in comparisons:
        print(*_verdicts(comparison), sep="\n")
    compared = {comparison.board.title for comparison in comparisons}
    if compared and (left := [b.title for b in boards if b.title not in compared]):
        print(f"No job was compared with a baseline on: {'; '.join(left)}\n")


def _advice(board: Board) -> str:
    job = board.recommended
    if job is None:
        return f"{board.title}: nothing qualifies. {board.reason()}\n"
    test = job.record["summary"]["test"]
    values = ", ".join(f"{METRIC_NAMES[name]} {_interval(test[name])}" for name in METRICS)
    limited = _interval(guarded(job.record, "test", board.gap))
    lines = [
        f"{board.title}: {board.headline().lower()}{_origins(job)}. {board.reason()}",
        f"Test: {values}",
        f"Test, {board.gap_name} (the larger at its threshold or at the base rate): {limited}",
        *board.cautions(job),
        job.command,
    ]
    return "\n  ".join(lines) + "\n"


def _origins(job: Job) -> str:
    return f" ({', '.join(job.origins)})" if job.origins else ""


def _interval(entry: Json, sign: str = "") -> str:
    if entry["mean"] is None:
        return "undefined"
    mean = f"{entry['mean']:{sign}z.1f}"
    if entry["low"] is None:
        return mean
    return f"{mean} [{entry['low']:{sign}z.1f}, {entry['high']:{sign}z.1f}]"


def _verdicts(comparison: Comparison) -> Iterator[str]:
    board, baseline = comparison.board, comparison.baseline
    label = comparison.baseline_label
    yield f"{board.title}: each job minus job {baseline.number} ({label}), on test"
    if comparison.warning:
        yield f"  {comparison.warning}"
    for job, found in comparison.rows:
        problem = flaw(job.record, board.gap)
        mark = f" ({problem})" if problem else ""
        yield f"  Job {job.number}{_origins(job)}: {board.label(job)}{mark}"
        if isinstance(found, str):
            yield f"    {found}"
            continue
        for metric, difference in found.items():
            interval = _interval(asdict(difference), "+")
            verdict = comparison.verdict(job, difference)
            yield f"    {METRIC_NAMES[metric]:<21}{interval:>25}  {verdict}"
    yield f"{comparison.note}\n"
