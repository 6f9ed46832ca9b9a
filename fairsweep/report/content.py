"""What the page's scripts draw from: aggregates only, never a row about a person."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from pyarrow.parquet import ParquetFile

from fairsweep.evaluation.objectives import GAP_NAMES, GAP_PARTS, Gap, objectives
from fairsweep.evaluation.recommendation import flaw
from fairsweep.files import Json, read_json
from fairsweep.report.boards import Board
from fairsweep.report.jobs import SHORT_NAMES, Job, describe

if TYPE_CHECKING:
    from fairsweep.report.baseline import Comparison

METRIC_NAMES = {
    "auc": "AUC",
    "balanced_accuracy": "Balanced accuracy",
    "delta_sp": "ΔSP",
    "delta_eo": "ΔEO",
    "delta_sp_at_base_rate": "ΔSP at the base rate",
    "delta_eo_at_base_rate": "ΔEO at the base rate",
    "delta_precision": "Precision gap",
    "accuracy": "Accuracy",
    "f1": "F1",
    "positive_rate": "Approved",
    "cf": "Changed by flipping the group",
    "consistency": "Consistency",
}
DIGITS = 6  # enough that rounding again gives what the terminal shows
CURVE_POINTS = 60  # per run
CURVE_RUNS = 5  # per job


def content(
    output_dir: Path,
    jobs: Sequence[Job],
    boards: Sequence[Board],
    comparisons: Sequence["Comparison"],
) -> Json:
    compared = {comparison.board.title: _comparison(comparison) for comparison in comparisons}
    return {
        "metrics": list(METRIC_NAMES.items()),
        "gaps": [
            {"key": gap, "name": GAP_NAMES[gap], "parts": GAP_PARTS[gap]} for gap in GAP_NAMES
        ],
        "boards": [_board(output_dir, b) | {"comparison": compared.get(b.title)} for b in boards],
        "failures": [_failure(job) for job in jobs if job.failed],
    }


def _board(output_dir: Path, board: Board) -> Json:
    dataset = board.jobs[0].dataset
    audit = output_dir / "audits" / f"{dataset['fingerprint']}.json"
    return {
        "title": board.title,
        "nodes": dataset["nodes"],
        "edges": dataset["edges"],
        "gap": board.gap,
        "maxGap": board.max_gap,
        "recommended": board.recommended.number if board.recommended else None,
        "reason": board.reason(),
        "fronts": {gap: [job.number for job in board.front(gap)] for gap in GAP_NAMES},
        "varied": [{"key": key, "name": SHORT_NAMES.get(key, key)} for key in board.varied],
        "jobs": [_job(job, board) for job in board.jobs],
        "audit": read_json(audit)["sections"] if audit.exists() else [],
    }


def _job(job: Job, board: Board) -> Json:
    runs = job.record["runs"]
    return {
        "number": job.number,
        "folder": job.folder and job.folder.name,
        "label": board.label(job),
        "method": describe(job, ["fairness", "augmenter", "backbone"]),
        "described": describe(job, board.varied),
        "settings": {key: job.settings[key] for key in board.varied if key in job.settings},
        "command": job.command,
        "flaws": {gap: flaw(job.record, gap) for gap in GAP_NAMES},
        "guarded": {gap: _guarded(runs, gap) for gap in GAP_NAMES},
        **{part: _intervals(summary) for part, summary in job.record["summary"].items()},
        "runs": [_run(run) for run in runs],
        "groups": _groups(runs),
        "curves": _curves(job.folder / "curves.parquet") if job.folder else [],
    }


def _guarded(runs: Sequence[Json], gap: Gap) -> float | None:
    """The validation gap that choices rest on. A collapsed job is drawn where it was measured."""
    needed = ("auc", *GAP_PARTS[gap])
    if any(run["val"][metric] is None for run in runs for metric in needed):
        return None
    return round(objectives([run | {"collapsed": False} for run in runs], gap)[1], DIGITS)


def _intervals(summary: Json) -> Json:
    return {
        metric: [_rounded(entry[end]) for end in ("mean", "low", "high")]
        for metric, entry in summary.items()
    }


def _run(run: Json) -> list[Any]:
    about = [run[key] for key in ("seed", "split_seed", "epoch", "train_seconds", "collapsed")]
    test = [run["test"][key] for key in ("auc", "balanced_accuracy", "delta_sp", "delta_eo")]
    return [_rounded(value) for value in about + test]


def _groups(runs: Sequence[Json]) -> list[list[Any]]:
    """Each group's test counts and rates, averaged over the runs in which they are defined."""
    fields = ["nodes", "positives", "base_rate", "positive_rate", "true_positive_rate"]
    fields += ["false_positive_rate", "precision", "auc"]
    seen: dict[str, list[Json]] = {}
    for run in runs:
        for name, group in run["groups"]["test"].items():
            seen.setdefault(name, []).append(group)

    def mean(groups: list[Json], field: str) -> float | None:
        defined = [group[field] for group in groups if group[field] is not None]
        return round(fmean(defined), DIGITS) if defined else None

    return [[name, *(mean(groups, field) for field in fields)] for name, groups in seen.items()]


def _curves(path: Path) -> list[Json]:
    """The first few runs' losses, averaged over stretches of epochs."""
    if not path.exists():
        return []
    table = ParquetFile(path).read(["epoch", "train_loss", "val_loss"], use_threads=False)
    rows = np.array([column.to_numpy() for column in table.columns], dtype=float)
    starts = np.flatnonzero(np.diff(rows[0]) <= 0) + 1
    curves = []
    for run in np.split(rows, starts, axis=1)[:CURVE_RUNS] if len(table) else []:
        edges = np.unique(np.linspace(0, run.shape[1], CURVE_POINTS + 1).astype(int))
        means = np.add.reduceat(run, edges[:-1], axis=1) / np.diff(edges)
        epochs, train, val = np.ma.masked_invalid(means.round(4)).tolist()
        curves.append({"epochs": [round(epoch) for epoch in epochs], "train": train, "val": val})
    return curves


def _failure(job: Job) -> Json:
    return {
        "number": job.number,
        "dataset": job.dataset.get("name") or job.settings.get("dataset"),
        "command": job.command,
        "error": job.record["error"],
    }


def _comparison(comparison: "Comparison") -> Json:
    rows = [
        {"number": job.number, "problem": found}
        if isinstance(found, str)
        else {"number": job.number, "found": {name: asdict(d) for name, d in found.items()}}
        for job, found in comparison.rows
    ]
    return {"baseline": comparison.baseline.number, "note": comparison.note, "rows": rows}


def _rounded(value: Any) -> Any:
    return round(value, DIGITS) if isinstance(value, float) else value
