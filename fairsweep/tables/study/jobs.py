"""Run those grids of an experiment whose data is at hand."""

import shlex
from typing import NamedTuple, cast

from fairsweep.config.arguments import parse
from fairsweep.config.compose import Composed
from fairsweep.config.unused import require_used
from fairsweep.data.download import UnavailableError
from fairsweep.pipeline.job import Job
from fairsweep.planning.plan import plan
from fairsweep.results.records import Result
from fairsweep.settings import JobConfig
from fairsweep.sweep.run import run
from fairsweep.tables.experiment import Experiment, chosen
from fairsweep.tables.source import STAND_IN_NOTE

STAND_INS = {"credit_study": "credit_rebuilt_study"}
EVERY_METHOD = "study-1-methods"


class Entry(NamedTuple):
    config: JobConfig
    job: Job | None = None  # none without its data
    result: Result | None = None


class Found(NamedTuple):
    entries: list[Entry]
    notes: list[str]
    errors: list[str]


def run_available(experiment: Experiment, words: list[str]) -> Found:
    """One set of overrides serves all tables, so each takes those that its methods have."""
    require_used(parse(_settings(words)), _composed(EVERY_METHOD, [], _usable(EVERY_METHOD, words)))
    grids: dict[str, list[Job] | list[Composed]] = {}
    runnable: list[str] = []
    notes: list[str] = []
    for grid in experiment.grids:
        try:
            grid, jobs = _prepared(experiment.name, grid, words, notes)
        except UnavailableError as error:
            notes.append(f"Not run: {error}.")
            grids[grid] = _composed(
                experiment.name, [grid], _usable(experiment.name, words, [grid])
            )
        else:
            grids[grid] = jobs
            runnable.append(grid)
    outcomes = []
    if runnable:
        usable = _usable(experiment.name, words, runnable)
        outcomes = run([*chosen(experiment.name, runnable), *usable])[0].outcomes
    results = {outcome.folder: outcome.result for outcome in outcomes}
    entries = [
        Entry(job.config, job, results[job.folder])
        if isinstance(job, Job)
        else Entry(cast(JobConfig, job.config))
        for jobs in grids.values()
        for job in jobs
    ]
    errors = [outcome.error for outcome in outcomes if outcome.error]
    return Found(entries, list(dict.fromkeys(notes)), list(dict.fromkeys(errors)))


def _prepared(name: str, grid: str, words: list[str], notes: list[str]) -> tuple[str, list[Job]]:
    try:
        return grid, plan([*chosen(name, [grid]), *_usable(name, words, [grid])])[0].jobs
    except UnavailableError:
        dataset, *rest = shlex.split(grid)
        stand_in = STAND_INS.get(dataset.removeprefix("dataset="))
        if not stand_in:
            raise
    found = _prepared(name, shlex.join([f"dataset={stand_in}", *rest]), words, notes)
    notes.append(STAND_IN_NOTE)
    return found


def _composed(name: str, grids: list[str], words: list[str]) -> list[Composed]:
    return plan([*chosen(name, grids), *words])[0].composed


def _settings(words: list[str]) -> list[str]:
    return [word for word in words if word.startswith("fairness.")]


def _usable(name: str, words: list[str], grids: list[str] | None = None) -> list[str]:
    """Without the settings of methods that these grids do not run."""
    settings = _settings(words)
    others = [word for word in words if word not in settings]
    jobs = _composed(name, grids or [], others)
    return others + [w for w in settings if any(job.has(w.partition("=")[0]) for job in jobs)]
