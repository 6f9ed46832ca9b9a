"""Write report.html: the data, the scripts and Plotly in one file that opens offline."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from fairsweep.disclosure import FEWEST
from fairsweep.errors import UserError
from fairsweep.evaluation.objectives import Gap
from fairsweep.files import Json, write_text
from fairsweep.reports.boards import Board, sort_into_boards
from fairsweep.reports.content import content
from fairsweep.reports.jobs import Job, all_jobs, read_sweep, read_sweeps, sweep_jobs

if TYPE_CHECKING:
    from fairsweep.reports.baseline import Comparison


@dataclass(frozen=True)
class Report:
    output_dir: Path
    path: Path
    sweep: Json | None
    jobs: list[Job]
    boards: list[Board]


def write_report(output_dir: Path, sweep: Path | None = None) -> Path:
    """Write the page of one sweep into its folder, or that of all jobs into `output_dir`."""
    return write_page(read_report(output_dir, sweep))


def read_report(
    output_dir: Path,
    sweep: Path | None = None,
    gap: Gap | None = None,
    max_gap: float | None = None,
) -> Report:
    """Read the jobs. `gap` and `max_gap` replace the constraint that their sweep stated."""
    if sweep:
        sweeps = [read_sweep(sweep)]
        jobs = sweep_jobs(output_dir, sweeps[0])
    else:
        by_folder = read_sweeps(output_dir)
        sweeps, jobs = list(by_folder.values()), all_jobs(output_dir, by_folder)
        if not jobs:
            raise UserError(f"There are no jobs in {output_dir}. Name the output_dir of a run.")
    boards = sort_into_boards(jobs, sweeps, gap, max_gap)
    path = (sweep or output_dir) / "report.html"
    return Report(output_dir, path, sweeps[0] if sweep else None, jobs, boards)


def write_page(report: Report, comparisons: Sequence["Comparison"] = ()) -> Path:
    from plotly.offline import get_plotlyjs

    loader = PackageLoader("fairsweep.reports", "assets")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    sweep = report.sweep
    page = environment.get_template("page.html").render(
        title=sweep["name"] if sweep else "All jobs",
        command=shlex.join(["fairsweep", "-m", *sweep["command"]]) if sweep else None,
        fewest=FEWEST,
        total=len(report.jobs),
        failed=sum(job.failed for job in report.jobs),
        data=content(report.output_dir, report.jobs, report.boards, comparisons),
        source=lambda name: loader.get_source(environment, name)[0],
        plotly=get_plotlyjs(),
    )
    write_text(report.path, page)
    return report.path
