"""python -m fairsweep.report OUTPUT_DIR"""

import argparse
import math
from pathlib import Path

from rich.console import Console
from rich.table import Table

from fairsweep.errors import UserError
from fairsweep.evaluation.comparison import COMPARABLE, METRICS, Difference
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

    console = Console(markup=False, emoji=False, highlight=False)
    for board in report.boards:
        console.print(_advice(board), soft_wrap=True)
    for comparison in comparisons:
        console.print(_table(comparison, metrics))
    console.print(f"Report: {path.resolve()}", soft_wrap=True)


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


def _table(comparison: Comparison, metrics: list[str]) -> Table:
    board, baseline = comparison.board, comparison.baseline
    table = Table(
        "Job",
        "Settings",
        *(METRIC_NAMES[metric] for metric in metrics),
        title=f"{board.title}: each job minus job {baseline.number} ({board.label(baseline)})",
        caption="On test nodes. All intervals hold together with 95% confidence.",
    )
    for job, found in comparison.rows:
        cells = [found] if isinstance(found, str) else map(_cell, found.values())
        problem = flaw(job.record, board.gap)
        label = f"{board.label(job)} ({problem})" if problem else board.label(job)
        table.add_row(str(job.number), label, *cells)
    return table


def _cell(difference: Difference) -> str:
    return f"{_interval(vars(difference), '+')}\n{difference.verdict}"


if __name__ == "__main__":
    main()
