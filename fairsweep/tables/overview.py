"""The leaderboards in a folder as one page, one CSV file and one plot."""

from itertools import cycle
from math import ceil
from pathlib import Path
from textwrap import fill

import numpy as np
import pandas as pd
import textalloc
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fairsweep.files import write_text
from fairsweep.tables.drawing import saved_figure
from fairsweep.tables.experiment import names
from fairsweep.tables.sheet import remove_files

NAME, TITLE = "leaderboard", "Accuracy and fairness of every method at its default settings"
LEGEND = (
    "Test means over seeds, with 95% intervals; those of ΔSP + ΔEO add the ends of its two parts. "
    "The best corner is the upper left. Each panel has its own scales."
)
COLUMNS = 2
COLOURS = (
    *("#000000", "#555555", "#0072b2", "#3a9bd1", "#d55e00", "#b8860b", "#7f7f00"),
    *("#8c564b", "#c2579a", "#6a3d9a", "#008b8b", "#2c3e94", "#c1121f", "#00875a"),
)


def write_overview(folder: Path) -> Path | None:
    """Returns the page, unless no leaderboard has run."""
    boards = {name: pd.read_csv(path) for name, path in _tables(folder).items()}
    boards = {name: board for name, board in boards.items() if "method" in board}  # those that ran
    remove_files(folder, NAME)
    if not boards:
        return None
    whole = pd.concat(boards.values()).astype(object)
    colours = dict(zip(whole["method"].unique(), cycle(COLOURS)))
    records = whole.where(whole.notna(), None).to_dict("records")
    rows = ceil((len(boards) + 1) / COLUMNS)
    with saved_figure(NAME, TITLE, records, [LEGEND], folder, (11, 4.1 * rows)) as figure:
        *panels, key = (figure.add_subplot(rows, COLUMNS, i + 1) for i in range(len(boards) + 1))
        drawn = [
            _panel(axes, board, colours)
            for axes, board in zip(panels, boards.values(), strict=True)
        ]
        _key(key)
        figure.draw_without_rendering()  # labels are placed in the final layout
        figure.set_layout_engine("none")
        for axes, points in zip(panels, drawn, strict=True):
            _label(axes, points, colours)
    page = folder / f"{NAME}.md"
    tables = [path.with_suffix(".md").read_text("utf-8") for path in _tables(folder).values()]
    write_text(page, f"{page.read_text('utf-8')}\n{_joined(tables)}")
    return page


def _joined(pages: list[str]) -> str:
    """The notes that all tables have come once, at the end."""
    split = [page.strip().split("\n\n") for page in pages]
    shared = [note for note in split[0] if all(note in each for each in split)]
    own = [paragraph for each in split for paragraph in each if paragraph not in shared]
    return "\n\n".join([*own, *shared]) + "\n"


def _tables(folder: Path) -> dict[str, Path]:
    return {name: path for name in names(NAME) if (path := folder / f"{name}.csv").exists()}


def _panel(axes: Axes, board: pd.DataFrame, colours: dict[str, str]) -> pd.DataFrame:
    """Returns the rows that it could draw."""
    ends = ("mean", "low", "high")
    gaps = {f"gap_{end}": board[f"delta_sp_{end}"] + board[f"delta_eo_{end}"] for end in ends}
    points = board.assign(**gaps).dropna(subset=["gap_mean", "auc_mean"])
    for point in points.itertuples():
        colour, x, y = colours[point.method], point.gap_mean, point.auc_mean
        axes.hlines(y, point.gap_low, point.gap_high, colour, alpha=0.25, linewidth=1)
        axes.vlines(x, point.auc_low, point.auc_high, colour, alpha=0.25, linewidth=1)
        axes.plot(
            x, y, "o" if pd.isna(point.status) else "X", color=colour, ms=9, mec="white", mew=0.5
        )
    first, absent = board.iloc[0], board.drop(points.index)
    remarks = [f"run with {first['changed']}"] if pd.notna(first["changed"]) else []
    remarks += [f"{row.method} {row.status}" for row in absent.itertuples()]
    kind = ", individual fairness" * ("individual_bias_mean" in board)
    axes.set_title(first["dataset"] + kind, loc="left", weight="bold")
    axes.set_title(fill("; ".join(remarks), 60), loc="right", size="small", color="dimgrey")
    axes.set(xlabel="ΔSP + ΔEO (%)", ylabel="AUC (%)")
    axes.spines[["top", "right"]].set_visible(False)
    return points


def _label(axes: Axes, points: pd.DataFrame, colours: dict[str, str]) -> None:
    if points.empty:
        return
    x, y = (np.asarray(points[column]) for column in ("gap_mean", "auc_mean"))
    tints = [colours[method] for method in points["method"]]
    textalloc.allocate(
        axes,
        x,
        y,
        list(points["method"]),
        x_scatter=x,
        y_scatter=y,
        textsize=9,
        textcolor=tints,
        linecolor=tints,
        linewidth=0.6,
        margin=0.012,
        min_distance=0.015,
        max_distance=0.4,
        nbr_candidates=1000,
    )


def _key(axes: Axes) -> None:
    kinds = {"o": "Useful decisions", "X": "Collapsed or near chance on validation"}
    keys = [Line2D([], [], ls="", marker=m, ms=8, c="grey", label=n) for m, n in kinds.items()]
    axes.legend(handles=keys, loc="lower left", bbox_to_anchor=(0.03, 0.55), frameon=False)
    axes.text(0.06, 0.5, fill(LEGEND, 55), va="top", transform=axes.transAxes)
    axes.set_axis_off()
