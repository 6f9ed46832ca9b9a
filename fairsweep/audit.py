"""Audit the datasets that a `fairsweep` command would train on."""

import sys
from typing import TYPE_CHECKING

from fairsweep.exits import exit_on_user_error

if TYPE_CHECKING:
    from fairsweep.pipeline.job import Job
    from fairsweep.results.records import Audit

USAGE = """\
usage: fairsweep audit dataset=NAME [key=value ...]

Shows groups, homophily, proxy columns, label leaks and the smallest measurable gap, without
training. Takes the same arguments as fairsweep; augmenter.tau sets the threshold for proxies."""


def show(job: "Job", audit: "Audit") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from fairsweep.results.wording import audit_heading
    from fairsweep.terminal.opening import what_was_read

    console = Console(markup=False, emoji=False, highlight=False)
    console.width = min(console.width, 100)
    console.rule(f"Audit of {job.dataset['name']}", style="dim")
    console.print(what_was_read(job, audit["copies"]), soft_wrap=True)
    for section in audit["sections"]:
        console.print(f"\n{audit_heading(section['title'])}", style="bold")
        console.print(section["note"])
        example = next(iter(section["rows"]), section["columns"])
        columns = [
            Column(title, justify="left" if isinstance(cell, str) else "right", overflow="fold")
            for title, cell in zip(section["columns"], example, strict=True)
        ]
        longest = max((len(str(row[0])) for row in section["rows"]), default=0)
        columns[0].min_width = min(longest, console.width // 3)  # names fold last
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
        for row in section["rows"]:
            table.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row))
        console.print(table)


@exit_on_user_error
def main() -> None:
    words = sys.argv[1:]
    if {"-h", "--help"} & set(words):
        return print(USAGE)
    from fairsweep.planning.audits import audits

    for job, audit in audits(words):
        show(job, audit)


if __name__ == "__main__":
    main()
