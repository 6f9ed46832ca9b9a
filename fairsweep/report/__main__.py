"""python -m fairsweep.report OUTPUT_DIR"""

import argparse
import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from fairsweep.errors import UserError
from fairsweep.evaluation.comparison import COMPARABLE, METRICS
from fairsweep.evaluation.objectives import GAP_NAMES
from fairsweep.evaluation.recommendation import flaw
from fairsweep.files import Json
from fairsweep.report.baseline import Comparison, compare_boards
from fairsweep.report.boards import Board
from fairsweep.report.content import METRIC_NAMES
from fairsweep.report.page import read_report, write_page
from fairsweep.sweep.cli import exit_on_user_error


@exit_on_user_error
def main() -> None:
    args = _parser().parse_args()
    if args.max_gap is not None and not 0 <= args.max_gap < math.inf:
        raise UserError("--max-gap must be a number of percentage points, 0 or more.")
    sweep = args.folder if (args.folder / "sweep.json").exists() else None
    output_dir = sweep.resolve().parents[1] if sweep else args.folder
    report = read_report(output_dir, sweep, args.gap, args.max_gap)
    metrics = list(dict.fromkeys(args.metrics))
    comparisons = compare_boards(report.boards, args.baseline, metrics) if args.baseline else []
    path = write_page(report, comparisons)

    for board in report.boards:
        print(_advice(board))
    for comparison in comparisons:
        print(*_verdicts(comparison), sep="\n")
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
        help="compare every job with the one that has these settings, or this folder",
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
    return (
        f"{board.title}: take job {job.number}. {board.reason()}\n"
        f"  Test: {values}\n  {job.command}\n"
    )


def _interval(entry: Json, sign: str = "") -> str:
    if entry["mean"] is None:
        return "undefined"
    mean = f"{entry['mean']:{sign}.1f}"
    if entry["low"] is None:
        return mean
    return f"{mean} [{entry['low']:{sign}.1f}, {entry['high']:{sign}.1f}]"


def _verdicts(comparison: Comparison) -> Iterator[str]:
    board, baseline = comparison.board, comparison.baseline
    yield f"{board.title}: each job minus job {baseline.number} ({board.label(baseline)}), on test"
    for job, found in comparison.rows:
        problem = flaw(job.record, board.gap)
        yield f"  Job {job.number}: {board.label(job)}" + (f" ({problem})" if problem else "")
        if isinstance(found, str):
            yield f"    {found}"
            continue
        for metric, difference in found.items():
            interval = _interval(asdict(difference), "+")
            yield f"    {METRIC_NAMES[metric]:<21}{interval:>25}  {difference.verdict}"
    yield f"{comparison.note}\n"


if __name__ == "__main__":
    main()
