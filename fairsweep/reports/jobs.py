"""Read the jobs of a sweep, or of a whole output folder."""

import logging
import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairsweep.errors import UserError
from fairsweep.files import Json, read_json
from fairsweep.reports.settings import effective

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """`record` is the job's result.json or failure.json."""

    number: int
    folder: Path | None
    record: Json
    origins: Sequence[str] = ()  # in a report on all jobs: what each sweep that ran it calls it

    @property
    def failed(self) -> bool:
        return "runs" not in self.record

    @property
    def dataset(self) -> Json:
        return self.record.get("dataset") or {}

    @property
    def command(self) -> str:
        overrides = self.record["overrides"]
        return shlex.join(["fairsweep", *overrides]) if overrides else ""

    @cached_property
    def settings(self) -> Json:
        """What shapes this job, under the keys that users type: `fairness`, `augmenter.delta`."""
        return effective(self.record.get("config") or {}, self.record["overrides"])


def read_sweep(folder: Path) -> Json:
    return _read(folder / "sweep.json")


def read_sweeps(output_dir: Path) -> dict[str, Json]:
    """Those that can be read, by the names of their folders, the oldest first."""
    sweeps = {}
    for file in sorted(output_dir.glob("sweeps/*/sweep.json"), key=lambda f: f.stat().st_mtime):
        try:
            sweeps[file.parent.name] = _read(file)
        except UserError as error:
            log.warning(f"{error} Its jobs are reported without its search.gap and search.max_gap.")
    return sweeps


def sweep_jobs(output_dir: Path, sweep: Json) -> list[Job]:
    """In the sweep's order, and numbered by it. A job that it lists twice appears once."""
    jobs: dict[Path | int, Job] = {}
    for position, entry in enumerate(sweep["jobs"]):
        number = _number(position, entry)
        folder = output_dir / entry["folder"] if entry["folder"] else None
        if folder not in jobs:
            lost = {**entry, "error": entry["error"] or "Its result.json is gone."}
            record = _record(folder, entry["status"] == "failed") if folder else None
            if record and not record["overrides"]:
                record["overrides"] = entry["overrides"]
            jobs[folder or position] = Job(number, folder, record or lost)
    return list(jobs.values())


def all_jobs(output_dir: Path, sweeps: Mapping[str, Json]) -> list[Job]:
    """Numbered in the order of their folders. `sweeps` are keyed by the names of theirs."""
    origins: dict[str, dict[str, str]] = defaultdict(dict)
    uses = Counter(sweep["name"] for sweep in sweeps.values())
    for key, sweep in sweeps.items():
        title = sweep["name"] if uses[sweep["name"]] == 1 else key
        for position, entry in enumerate(sweep["jobs"]):
            kind = "job" if entry["trial"] is None else "trial"
            origin = f"{kind} {_number(position, entry)} of {title}"
            origins[Path(entry["folder"] or "").name].setdefault(key, origin)
    folders = sorted((output_dir / "jobs").glob("[!.]*"))
    found = [(folder, record) for folder in folders if (record := _record(folder))]
    return [
        Job(number, folder, record, list(origins[folder.name].values()))
        for number, (folder, record) in enumerate(found)
    ]


def _number(position: int, entry: Json) -> int:
    return position if entry["trial"] is None else int(entry["trial"])


def _record(folder: Path, failed: bool = False) -> Json | None:
    """A job that cannot be read counts as failed."""
    names = ["failure.json"] if failed else ["result.json", "failure.json"]
    try:
        return next((_read(folder / name) for name in names if (folder / name).exists()), None)
    except UserError as error:
        log.warning(error)
        return {"overrides": [], "error": str(error).replace(f"{folder.parents[1]}{os.sep}", "")}


def _read(path: Path) -> Json:
    content = read_json(path)
    if not isinstance(content, dict) or content.get("format") != 1:
        raise UserError(f"{path} is not in a format that this version of fairsweep reads.")
    return content
