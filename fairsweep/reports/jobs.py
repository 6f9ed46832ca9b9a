"""Read the jobs of a sweep, or of a whole output folder."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairsweep.config.idle import unlisted_settings
from fairsweep.errors import UserError
from fairsweep.results.reading import read_record, read_result
from fairsweep.results.records import FailureRecord, Result, SweepEntry, SweepRecord
from fairsweep.results.settings import Settings, flat_settings
from fairsweep.results.sweep import numbered

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ListedJob:
    number: int
    overrides: list[str]
    origins: Sequence[str]  # in a report on all jobs: what each sweep that ran it calls it


@dataclass(frozen=True)
class FailedJob(ListedJob):
    """Also one whose files cannot be read."""

    error: str
    fingerprint: str | None = None


@dataclass(frozen=True)
class FinishedJob(ListedJob):
    folder: Path
    result: Result

    @cached_property
    def settings(self) -> Settings:
        """Those that shape this job."""
        config = self.result["config"]
        unlisted = unlisted_settings(config, self.overrides)
        return {key: value for key, value in flat_settings(config).items() if key not in unlisted}


def read_sweeps(output_dir: Path) -> dict[str, SweepRecord]:
    """Those that can be read, by the names of their folders, the oldest first."""
    sweeps = {}
    for file in sorted(output_dir.glob("sweeps/*/sweep.json"), key=lambda f: f.stat().st_mtime):
        try:
            sweeps[file.parent.name] = read_record(file, SweepRecord)
        except UserError as error:
            log.warning(f"{error} Its jobs are reported without its search.gap and search.max_gap.")
    return sweeps


def sweep_jobs(output_dir: Path, sweep: SweepRecord) -> list[ListedJob]:
    """In the sweep's order, and numbered by it. A job that it lists twice appears once."""
    jobs: dict[str | int, ListedJob] = {}
    for number, entry in _numbered(sweep):
        if (folder := entry["folder"]) not in jobs:
            listed = ListedJob(number, entry["overrides"], ())
            found = folder and _read_job(output_dir / folder, listed, entry["status"] == "failed")
            error = entry["error"] or "Its result.json is gone."
            jobs[folder or number] = found or FailedJob(**vars(listed), error=error)
    return list(jobs.values())


def all_jobs(output_dir: Path, sweeps: Mapping[str, SweepRecord]) -> list[ListedJob]:
    """In the order of `sweeps`, which are keyed by their folders' names, and then by folder."""
    origins: dict[str, dict[str, str]] = defaultdict(dict)
    uses = Counter(sweep["name"] for sweep in sweeps.values())
    for key, sweep in sweeps.items():
        title = sweep["name"] if uses[sweep["name"]] == 1 else key
        for number, entry in sorted(_numbered(sweep), key=lambda pair: pair[0]):
            origin = f"job {number} of {title}"
            origins[Path(entry["folder"] or "").name].setdefault(key, origin)
    jobs: list[ListedJob] = []
    places = {name: place for place, name in enumerate(origins)}
    folders = sorted((output_dir / "jobs").glob("[!.]*"))
    for folder in sorted(folders, key=lambda folder: places.get(folder.name, len(places))):
        if job := _read_job(folder, ListedJob(len(jobs), [], [*origins[folder.name].values()])):
            jobs.append(job)
    return jobs


def _numbered(sweep: SweepRecord) -> list[tuple[int, SweepEntry]]:
    numbers = numbered([entry["trial"] for entry in sweep["jobs"]])
    return list(zip(numbers, sweep["jobs"], strict=True))


def _read_job(folder: Path, listed: ListedJob, failed: bool = False) -> ListedJob | None:
    number, origins = listed.number, listed.origins
    try:
        if not failed and (folder / "result.json").exists():
            result = read_result(folder)
            return FinishedJob(number, result["overrides"], origins, folder, result)
        if not (folder / "failure.json").exists():
            return None
        failure = read_record(folder / "failure.json", FailureRecord)
    except UserError as error:
        log.warning(error)
        reason = str(error).replace(f"{folder.parents[1]}{os.sep}", "")
        return FailedJob(number, listed.overrides, origins, reason)
    fingerprint = failure["dataset"]["fingerprint"]
    return FailedJob(number, failure["overrides"], origins, failure["error"], fingerprint)
