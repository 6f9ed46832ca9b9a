"""Run an experiment and write its table or figure."""

from pathlib import Path
from typing import Literal

from fairsweep.data.cache import read_dataset
from fairsweep.data.download import UnavailableError
from fairsweep.files import write_text
from fairsweep.tables.datasets import datasets_sheet
from fairsweep.tables.experiment import FAMILIES, Experiment, names
from fairsweep.tables.question import comparison_sheet, means_sheet
from fairsweep.tables.results import results_sheet
from fairsweep.tables.sheet import PACKAGES, Sheet
from fairsweep.tables.source import Source
from fairsweep.tables.study import pages as study

Status = Literal["built", "not run", "failed"]


def build(experiment: Experiment, source: Source) -> tuple[Status, str]:
    """Missing data or a failed job gives a page that says so, in place of any earlier one."""
    status: Status
    if not experiment.kind.startswith("study"):
        experiment = source.as_run(experiment)
    try:
        reasons = _write(experiment, source)
        status = "failed" if reasons else "built"
    except study.NothingRanError as error:
        return "not run", str(error)
    except UnavailableError as error:
        status, reasons = "not run", [f"{error}.", *filter(None, [experiment.needs])]
    if reasons:
        for path in source.folder.glob(f"{experiment.name}-means.*"):
            path.unlink()
        for suffix in ("png", "pdf"):
            (source.folder / f"{experiment.name}.{suffix}").unlink(missing_ok=True)
        record = {"status": status, "reason": " ".join(reasons)}
        sheet = Sheet(experiment.caption, [{"Status": status}], [record], reasons)
        sheet.write(source.folder, experiment.name)
    return status, " ".join(reasons) or str(source.folder / f"{experiment.name}.md")


def _write(experiment: Experiment, source: Source) -> list[str]:
    """Return the errors of failed jobs. With any, nothing is written."""
    name, folder = experiment.name, source.folder
    if experiment.kind in ("study_table", "study_figure"):
        return study.write(experiment, source)
    if experiment.kind == "datasets":
        datasets_sheet(experiment, source).write(folder, name)
        return []
    if experiment.kind == "heat_map":
        from fairsweep.tables.figures import heat_map

        dataset = read_dataset(source.job(experiment.grids[0]).datasets()[0])
        heat_map(experiment, dataset, source.notes(experiment), folder)
        return []

    outcomes = source.outcomes(experiment)
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        return list(dict.fromkeys(errors))
    results = [outcome.result for outcome in outcomes if outcome.result]
    notes = source.notes(experiment)
    if experiment.kind == "scatter":
        from fairsweep.tables.figures import scatter

        scatter(experiment, results, notes, folder)
    elif experiment.kind == "comparison":
        means_sheet(experiment, results, notes).write(folder, f"{name}-means")
        comparison_sheet(experiment, [o.folder for o in outcomes], notes).write(folder, name)
    else:
        results_sheet(experiment, results, notes).write(folder, name)
    return []


def write_index(folder: Path) -> None:
    """Everything in the folder as one page, and its tables as one LaTeX document."""
    stems = [name + ending for name in names(*FAMILIES) for ending in ("-means", "")]
    pages, tables = (
        [path for stem in stems if (path := folder / f"{stem}.{suffix}").exists()]
        for suffix in ("md", "tex")
    )
    sections = [path.read_text("utf-8") for path in pages]
    write_text(folder / "index.md", "\n".join(["# Tables and figures\n", *sections]))
    document = [
        rf"\documentclass{{article}}{PACKAGES}\usepackage[margin=2cm]{{geometry}}",
        r"\usepackage[labelformat=empty]{caption}",
        r"\begin{document}",
        *(rf"\input{{{path.name}}}" for path in tables),
        r"\end{document}",
    ]
    write_text(folder / "index.tex", "\n".join(document) + "\n")
