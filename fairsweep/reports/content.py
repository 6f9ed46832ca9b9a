"""What the page's scripts draw from: aggregates only, never a row about a person."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pyarrow.parquet import ParquetFile

from fairsweep.errors import Damaged, UserError
from fairsweep.evaluation.metrics import HEADLINE
from fairsweep.evaluation.objectives import DEFAULT_GAP, GAPS
from fairsweep.evaluation.summary import MEASURED, Statistics
from fairsweep.files import Json, reading
from fairsweep.reports.evidence import DIGITS, evidence, triples
from fairsweep.reports.guarded import GuardedGap, guarded
from fairsweep.reports.jobs import FailedJob, FinishedJob
from fairsweep.reports.tradeoffs import Tradeoff
from fairsweep.reports.variation import Variation
from fairsweep.results.protocols import protocol_note
from fairsweep.results.reading import read_audit
from fairsweep.results.recommendation import flaw
from fairsweep.results.records import AuditTable, RunResult
from fairsweep.results.settings import NEEDS_GROUP, describe, method_name, needs_group, shown

if TYPE_CHECKING:
    from fairsweep.evaluation.comparison import Difference
    from fairsweep.reports.baseline import Comparison

log = logging.getLogger(__name__)

CURVE_POINTS = 60  # per run
CURVE_RUNS = 5  # per job


def content(
    output_dir: Path,
    failed: Sequence[FailedJob],
    tradeoffs: Sequence[Tradeoff],
    comparisons: Sequence["Comparison"],
) -> Json:
    compared = {comparison.tradeoff.title: _comparison(comparison) for comparison in comparisons}
    summaries = (result["summary"]["val"] for each in tradeoffs for result in each.results)
    measured = {name for each in summaries for name in each if each[name]["mean"] is not None}
    chosen = {DEFAULT_GAP, *(each.gap for each in tradeoffs)}
    gaps = {key: gap for key, gap in GAPS.items() if key in chosen or measured >= {*gap.parts}}
    return {
        "headline": HEADLINE,
        "gaps": [{"key": key, "name": gap.label, "parts": gap.parts} for key, gap in gaps.items()],
        "needsGroup": NEEDS_GROUP,
        "tradeoffs": [
            _tradeoff(output_dir, t) | {"comparison": compared.get(t.title)} for t in tradeoffs
        ],
        "failures": [_failure(job) for job in failed],
    }


def _tradeoff(output_dir: Path, tradeoff: Tradeoff) -> Json:
    dataset, best = tradeoff.jobs[0].result["dataset"], tradeoff.recommended
    tested = guarded(best.result, "test", tradeoff.gap) if best else None
    audit = output_dir / "audits" / f"{dataset['fingerprint']}.json"
    return {
        "title": tradeoff.title,
        "fingerprint": dataset["fingerprint"],
        "nodes": dataset["nodes"],
        "edges": dataset["edges"],
        "protocol": protocol_note(tradeoff.jobs[0].result["protocol"]),
        "gap": tradeoff.gap,
        "maxGap": tradeoff.max_gap,
        "recommended": best and best.number,
        "headline": tradeoff.headline(),
        "sides": tested and tested.sides,
        "cautions": best and tradeoff.cautions(best),
        "reason": tradeoff.reason(),
        "fronts": {gap: [job.number for job in tradeoff.front(gap)] for gap in GAPS},
        "varied": [_variation(variation) for variation in tradeoff.varied],
        "jobs": [_job(job, tradeoff) for job in tradeoff.jobs],
        "audit": _audit(audit),
    }


def _audit(path: Path) -> list[AuditTable]:
    try:
        return read_audit(path)["sections"] if path.exists() else []
    except UserError as error:
        note = str(error).replace(str(path), f"audits/{path.name}")
        return [{"title": "No audit", "note": note, "columns": [], "rows": []}]


def _variation(variation: Variation) -> Json:
    held = ((job.number, job.settings[variation.key]) for job in variation.jobs)
    values = [[number, shown(v) if isinstance(v, dict) else v] for number, v in held]
    return {"method": variation.method, "name": variation.name, "values": values}


def _job(job: FinishedJob, tradeoff: Tradeoff) -> Json:
    runs, augments = job.result["runs"], job.settings.get("augmenter") != "none"
    model = job.result["model"]
    return {
        "number": job.number,
        "folder": job.folder.name,
        "origins": job.origins,
        "label": tradeoff.label(job),
        "fairness": job.settings.get("fairness"),
        "method": [method_name(job.settings), *describe(job.settings, ["augmenter"] * augments)],
        "described": tradeoff.described(job),
        "needsGroup": needs_group(job.result["config"]),
        "command": job.command,
        "flaws": {gap: flaw(job.result, gap) for gap in GAPS},
        "guarded": {
            split: {gap: _interval(guarded(job.result, split, gap)) for gap in GAPS}
            for split in MEASURED
        },
        **{split: _intervals(job.result["summary"][split]) for split in MEASURED},
        "runs": [_run(run) for run in runs],
        "model": {split: triples(model[split]) for split in MEASURED},
        **evidence(model["groups"]["test"], model["slices"]),
        "curves": _curves(job.folder / "curves.parquet"),
    }


def _interval(gap: GuardedGap | None) -> list[float | None]:
    return list(map(_rounded, gap[:3] if gap else [None] * 3))


def _intervals(summary: dict[str, Statistics]) -> Json:
    return {m: list(map(_rounded, (s["mean"], s["low"], s["high"]))) for m, s in summary.items()}


def _run(run: RunResult) -> list[Any]:
    about = [run["seed"], run["split_seed"], run["epoch"], run["train_seconds"], run["collapsed"]]
    return [_rounded(value) for value in (*about, *(run["test"][name] for name in HEADLINE))]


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


def _failure(job: FailedJob) -> Json:
    return {
        "number": job.number,
        "fingerprint": job.fingerprint,
        "origins": job.origins,
        "command": job.command,
        "error": job.error,
    }


def _comparison(comparison: "Comparison") -> Json:
    def row(job: FinishedJob, found: "dict[str, Difference] | str") -> Json:
        if isinstance(found, str):
            return {"number": job.number, "problem": found}
        judged = {m: asdict(d) | {"verdict": comparison.verdict(job, d)} for m, d in found.items()}
        return {"number": job.number, "found": judged}

    return {
        "baseline": comparison.baseline.number,
        "elsewhere": None if comparison.home is comparison.tradeoff else comparison.home.title,
        "note": comparison.note,
        "warning": comparison.warning,
        "rows": [row(*each) for each in comparison.rows],
    }


def _rounded(value: Any) -> Any:
    return round(value, DIGITS) if isinstance(value, float) else value
