"""Figures 5.2 to 5.8: correlation heat maps, and single runs as points."""

from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from fairsweep.data.dataset import Dataset
from fairsweep.files import Json
from fairsweep.results.records import Result
from fairsweep.tables.drawing import MARKERS, drawable, saved_figure
from fairsweep.tables.experiment import Experiment
from fairsweep.tables.labels import heading, method, setting


def heat_map(experiment: Experiment, dataset: Dataset, notes: list[str], folder: Path) -> None:
    names = dataset.feature_names
    matrix = pd.DataFrame(dataset.x, columns=names).corr("spearman")
    records = [{"": name, **row} for name, row in matrix.to_dict("index").items()]
    legend = "Spearman's ρ over all nodes, times 100 in the cells. The sensitive column is framed."
    side = 2.6 + 0.25 * len(names)
    labels = [name if drawable(name) else f"column {i}" for i, name in enumerate(names, 1)]
    if replaced := [f"{a} is {b}" for a, b in zip(labels, names, strict=True) if a != b]:
        notes = [f"No installed font has the letters of some names: {', '.join(replaced)}.", *notes]
    with saved_figure(
        experiment.name, experiment.caption, records, [legend, *notes], folder, (side + 0.8, side)
    ) as figure:
        axes = figure.subplots()
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
        figure.colorbar(image, shrink=0.6, label="Spearman's ρ")
        axes.set_xticks(range(len(names)), labels, rotation=90, fontsize=7)
        axes.set_yticks(range(len(names)), labels, fontsize=7)
        for (row, column), value in np.ndenumerate(matrix):
            if np.isfinite(value):
                colour = "white" if abs(value) > 0.6 else "black"
                text = str(round(100 * value))
                axes.text(column, row, text, ha="center", va="center", size=6.5, color=colour)
        for column in dataset.sensitive_columns:
            frame: Json = {"fill": False, "linewidth": 1.5, "clip_on": False}
            axes.add_patch(Rectangle((column - 0.5, -0.5), 1, len(names), **frame))
            axes.add_patch(Rectangle((-0.5, column - 0.5), len(names), 1, **frame))
            for ticks in (axes.get_xticklabels(), axes.get_yticklabels()):
                ticks[column].set_fontweight("bold")


def scatter(experiment: Experiment, results: list[Result], notes: list[str], folder: Path) -> None:
    gaps = experiment.metrics
    records = [
        {"dataset": result["dataset"]["name"], "method": method(result["config"])}
        | {key: setting(result["config"], key) for key in experiment.settings}
        | {"seed": run["seed"], "split_seed": run["split_seed"], "collapsed": run["collapsed"]}
        | {metric: run["test"][metric] for metric in ("auc", *gaps)}
        for result in results
        for run in result["runs"]
    ]
    runs = pd.DataFrame(records)
    styles = dict(zip(runs["method"].unique(), cycle(MARKERS)))
    legend = "One point per run, on test nodes. The best corner is the lower right."
    size = (1.5 + 3.7 * len(gaps), 3.8)
    with saved_figure(
        experiment.name, experiment.caption, records, [legend, *notes], folder, size
    ) as figure:
        for axes, gap in zip(figure.subplots(1, len(gaps), squeeze=False)[0], gaps, strict=True):
            for (name, hollow), points in runs.groupby(["method", "collapsed"]):
                marker, colour = styles[name]
                fill = "none" if hollow else colour
                axes.plot(points["auc"], points[gap], marker, color=colour, mfc=fill, alpha=0.75)
            axes.set(xlabel=f"AUC on {runs['dataset'][0]} (%)", ylabel=f"{heading(gap)} (%)")
            axes.grid(alpha=0.25)
        keys = [Line2D([], [], ls="", marker=m, color=c, label=n) for n, (m, c) in styles.items()]
        if runs["collapsed"].any():
            keys.append(Line2D([], [], ls="", marker="o", c="grey", mfc="none", label="Collapsed"))
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
