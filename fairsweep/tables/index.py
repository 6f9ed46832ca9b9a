"""Gather the tables and figures of a folder."""

from pathlib import Path

from fairsweep.files import write_text
from fairsweep.tables.experiment import FAMILIES, names
from fairsweep.tables.sheet import ENDINGS, PACKAGES


def write_index(folder: Path) -> None:
    """Everything in the folder as one page, and its tables as one LaTeX document."""
    stems = [name + ending for name in names(*FAMILIES) for ending in ENDINGS]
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
