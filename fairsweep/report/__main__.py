"""python -m fairsweep.report OUTPUT_DIR"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from fairsweep.errors import UserError
from fairsweep.evaluation.comparison import COMPARABLE, METRICS
from fairsweep.evaluation.names import METRIC_NAMES
from fairsweep.evaluation.objectives import GAP_NAMES
from fairsweep.evaluation.recommendation import flaw
from fairsweep.files import Json
from fairsweep.report.baseline import Comparison, compare_boards
from fairsweep.report.boards import Board
from fairsweep.report.guarded import guarded
from fairsweep.report.jobs import Job
from fairsweep.report.page import read_report, write_page
from fairsweep.sweep.cli import exit_on_user_error


@exit_on_user_error
def main() -> None:
    args = _parser().parse_args()
    if args.max_gap is not None and not 0 <= args.max_gap < math.inf:
        raise UserError("--max-gap must be a number of percentage points, 0 or more.")
    if args.only and not args.baseline:
        raise UserError("--only picks the jobs to compare, so it needs --baseline.")
    sweep = args.folder if (args.folder / "sweep.json").exists() else None
    output_dir = sweep.resolve().parents[1] if sweep else args.folder
    report = read_report(output_dir, sweep, args.gap, args.max_gap)
    if not report.boards:
        why = f" {write_page(report).resolve()} says why." if report.jobs else ""
        raise UserError(f"There are no finished jobs in {args.folder}.{why}")
    comparisons = []
    if args.baseline:
        metrics = list(dict.fromkeys(args.metrics))
        comparisons = compare_boards(report.boards, args.baseline, metrics, args.only)
    path = write_page(report, comparisons)

    for board in report.boards:
        print(_advice(board))
    for comparison in comparisons:
        print(*_verdicts(comparison), sep="\n")
    compared = {comparison.board.title for comparison in comparisons}
    if compared and (left := [b.title for b in report.boards if b.title not in compared]):
        print(f"No job was compared with a baseline on: {'; '.join(left)}\n")
    print(f"Report: {path.resolve()}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m fairsweep.report", description="Write report.html, which opens offline."
    )
    add = parser.add_argument
    add(
        "folder", type=Path, metavar="OUTPUT_DIR", help="an output_dir, or one sweep's folder in it"
    )
    add("--gap", choices=GAP_NAMES, help="the gap to choose on (default: the sweep's, else sp_eo)")
    add("--max-gap", type=float, help="the largest validation gap to recommend, in points")
    add(
        "--baseline",
        nargs="+",
        metavar="KEY=VALUE",
        help="compare every job with the one that has these settings, this number or this folder",
    )
    add(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="compare only these jobs, named in the same ways; repeat a key to allow more values",
    )
    add(
        "--metrics",
        nargs="+",
        choices=COMPARABLE,
        default=METRICS,
        metavar="METRIC",
        help=f"what to compare on (default: {' '.join(METRICS)})",
    )
    return parser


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


if __name__ == "__main__":
    main()
