"""Find the baseline that a user names, and compare the other jobs with it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairsweep.errors import UserError
from fairsweep.evaluation.comparison import Difference, compare
from fairsweep.report.boards import Board
from fairsweep.report.jobs import Job

SHOWN = 5
FEW_SEEDS = 5


@dataclass(frozen=True)
class Comparison:
    """Every other job of a board, with its differences from the baseline or why it has none."""

    board: Board
    baseline: Job
    rows: list[tuple[Job, dict[str, Difference] | str]]

    @property
    def note(self) -> str:
        note = "Paired on seeds and test nodes. All intervals hold together with 95% confidence."
        jobs = [self.baseline, *(job for job, _ in self.rows)]
        if min(len({run["seed"] for run in job.record["runs"]}) for job in jobs) < FEW_SEEDS:
            note += f" With fewer than {FEW_SEEDS} seeds only large differences show: try 10."
        return note


def compare_boards(
    boards: Sequence[Board], names: Sequence[str], metrics: Sequence[str]
) -> list[Comparison]:
    """One family of comparisons, over all the boards that hold the baseline."""
    named = [(board, job) for board in boards if (job := _find(board, names))]
    if not named:
        raise UserError(
            f"No finished job here has {' '.join(names)}. Run that job, and report on the"
            " output_dir that holds it and the others."
        )
    candidates = sum(len(board.jobs) - 1 for board, _ in named)
    comparisons = []
    for board, baseline in named:
        reference = _test_nodes(baseline)
        others = (job for job in board.jobs if job is not baseline)
        rows = [(job, _differences(job, reference, candidates, metrics)) for job in others]
        comparisons.append(Comparison(board, baseline, rows))
    return comparisons


def _differences(
    job: Job, reference: pd.DataFrame, candidates: int, metrics: Sequence[str]
) -> dict[str, Difference] | str:
    try:
        return compare(_test_nodes(job), reference, candidates=candidates, metrics=metrics)
    except UserError as error:
        return str(error)


def _test_nodes(job: Job) -> pd.DataFrame:
    assert job.folder is not None
    path = job.folder / "predictions.parquet"
    if not path.exists():
        raise UserError(f"{job.folder.name} has lost its predictions.parquet. Run the job again.")
    return pd.read_parquet(path, filters=[("split", "==", "test")])


def _find(board: Board, names: Sequence[str]) -> Job | None:
    found = [job for job in board.jobs if all(_matches(job, name) for name in names)]
    if len(found) > 1:
        listed = [f"{job.folder.name} ({board.label(job)})" for job in found[:SHOWN] if job.folder]
        raise UserError(
            f"{len(found)} jobs on {board.title} have {' '.join(names)}. Add a setting that tells"
            f" them apart, or name a job's folder, such as: {'; '.join(listed)}."
        )
    return found[0] if found else None


def _matches(job: Job, name: str) -> bool:
    """Whether `name` is one of the job's settings, as `key=value`, or its folder."""
    key, is_setting, text = name.partition("=")
    if not is_setting:
        return job.folder is not None and job.folder.name == Path(name).name
    if name in job.record["overrides"]:
        return True
    return key in job.settings and job.settings[key] in (text, _value(text))


def _value(text: str) -> object:
    """So that 0.40 finds 0.4, and [0,1] finds [0, 1]."""
    try:
        return json.loads(text)
    except ValueError:
        return text
