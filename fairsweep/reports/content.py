"""What the page's scripts draw from: aggregates only, never a row about a person."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
from pyarrow.parquet import ParquetFile

from fairsweep.disclosure import large_cells
from fairsweep.errors import Damaged
from fairsweep.evaluation.names import METRIC_NAMES
from fairsweep.evaluation.objectives import GAP_NAMES, GAP_PARTS
from fairsweep.evaluation.protocols import protocol_note
from fairsweep.evaluation.recommendation import flaw
from fairsweep.files import Json, read_json, reading
from fairsweep.reports.boards import Board
from fairsweep.reports.guarded import guarded
from fairsweep.reports.jobs import Job
from fairsweep.reports.settings import NEEDS_GROUP, describe, method_name, needs_group
from fairsweep.reports.variation import Variation

if TYPE_CHECKING:
    from fairsweep.evaluation.comparison import Difference
    from fairsweep.reports.baseline import Comparison

log = logging.getLogger(__name__)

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
        "needsGroup": NEEDS_GROUP,
        "boards": [_board(output_dir, b) | {"comparison": compared.get(b.title)} for b in boards],
        "failures": [_failure(job) for job in jobs if job.failed],
    }


def _board(output_dir: Path, board: Board) -> Json:
    dataset, best = board.jobs[0].dataset, board.recommended
    audit = output_dir / "audits" / f"{dataset['fingerprint']}.json"
    return {
        "title": board.title,
        "fingerprint": dataset["fingerprint"],
        "nodes": dataset["nodes"],
        "edges": dataset["edges"],
        "protocol": protocol_note(board.jobs[0].record),
        "gap": board.gap,
        "maxGap": board.max_gap,
        "recommended": best and best.number,
        "headline": board.headline(),
        "sides": best and guarded(best.record, "test", board.gap)["sides"],
        "cautions": best and board.cautions(best),
        "reason": board.reason(),
        "fronts": {gap: [job.number for job in board.front(gap)] for gap in GAP_NAMES},
        "varied": [_variation(variation) for variation in board.varied],
        "jobs": [_job(job, board) for job in board.jobs],
        "audit": _audit(audit),
    }


def _audit(path: Path) -> list[Json]:
    try:
        return read_json(path)["sections"] if path.exists() else []
    except Damaged:
        note = str(Damaged(f"audits/{path.name}"))
        return [{"title": "No audit", "note": note, "columns": [], "rows": []}]


def _variation(variation: Variation) -> Json:
    values = [[job.number, job.settings[variation.key]] for job in variation.jobs]
    return {"method": variation.method, "name": variation.name, "values": values}


def _job(job: Job, board: Board) -> Json:
    runs, augments = job.record["runs"], job.settings.get("augmenter") != "none"
    return {
        "number": job.number,
        "folder": job.folder and job.folder.name,
        "origins": job.origins,
        "label": board.label(job),
        "fairness": job.settings.get("fairness"),
        "method": [method_name(job.settings), *describe(job.settings, ["augmenter"] * augments)],
        "described": board.described(job),
        "needsGroup": needs_group(job.record),
        "command": job.command,
        "flaws": {gap: flaw(job.record, gap) for gap in GAP_NAMES},
        "guarded": {
            part: _intervals({gap: guarded(job.record, part, gap) for gap in GAP_NAMES})
            for part in ("val", "test")
        },
        **{part: _intervals(summary) for part, summary in job.record["summary"].items()},
        "runs": [_run(run) for run in runs],
        "groups": _groups(runs),
        "curves": _curves(job.folder / "curves.parquet") if job.folder else [],
    }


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
        for name, group in large_cells(run["groups"]["test"]).items():
            seen.setdefault(name, []).append(group)

    def mean(groups: list[Json], field: str) -> float | None:
        defined = [group[field] for group in groups if group[field] is not None]
        return round(fmean(defined), DIGITS) if defined else None

    return [[name, *(mean(groups, field) for field in fields)] for name, groups in seen.items()]


def _curves(path: Path) -> list[Json]:
    """The first few runs' losses, averaged over stretches of epochs."""
    if not path.exists():
        return []
    try:
        with reading(path):
            table = ParquetFile(path).read(["epoch", "train_loss", "val_loss"], use_threads=False)
    except Damaged as error:
        log.warning(error)
        return []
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
        "fingerprint": job.dataset.get("fingerprint"),
        "origins": job.origins,
        "command": job.command,
        "error": job.record["error"],
    }


def _comparison(comparison: "Comparison") -> Json:
    def row(job: Job, found: "dict[str, Difference] | str") -> Json:
        if isinstance(found, str):
            return {"number": job.number, "problem": found}
        judged = {m: asdict(d) | {"verdict": comparison.verdict(job, d)} for m, d in found.items()}
        return {"number": job.number, "found": judged}

    return {
        "baseline": comparison.baseline.number,
        "elsewhere": None if comparison.home is comparison.board else comparison.home.title,
        "note": comparison.note,
        "warning": comparison.warning,
        "rows": [row(*each) for each in comparison.rows],
    }


def _rounded(value: Any) -> Any:
    return round(value, DIGITS) if isinstance(value, float) else value
