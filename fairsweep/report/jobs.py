"""Read the jobs of a sweep, or of a whole output folder."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fairsweep.errors import UserError
from fairsweep.files import Json, read_json

# The order in which settings are listed, and the short names of the thesis's own.
SHORT_NAMES = {
    "fairness": "fairness",
    "augmenter": "augmenter",
    "backbone": "backbone",
    "augmenter.delta": "δ",
    "augmenter.beta": "β",
    "augmenter.tau": "τ",
    "augmenter.edge_drop_rate": "drop rate",
    "augmenter.attribute_rate": "attribute rate",
}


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
        return shlex.join(["fairsweep", *self.record["overrides"]])

    @cached_property
    def settings(self) -> Json:
        """What shapes this job, under the keys that users type: `fairness`, `augmenter.delta`."""
        settings = _flatten(self.record.get("config") or {})
        typed = {line.lstrip("+").partition("=")[0] for line in self.record["overrides"]}
        idle = _idle(settings, typed)
        return {key: value for key, value in settings.items() if key not in idle}


def read_sweep(folder: Path) -> Json:
    return _read(folder / "sweep.json")


def sweep_jobs(output_dir: Path, sweep: Json) -> list[Job]:
    """In the sweep's order, and numbered by it. A job that it lists twice appears once."""
    jobs: dict[Path | int, Job] = {}
    for position, entry in enumerate(sweep["jobs"]):
        number = _number(position, entry)
        folder = output_dir / entry["folder"] if entry["folder"] else None
        if folder not in jobs:
            lost = {**entry, "error": entry["error"] or "Its result.json is gone."}
            record = _record(folder, entry["status"] == "failed") if folder else None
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


def varied(jobs: Sequence[Job]) -> list[str]:
    """The settings that take more than one value among the jobs that have them."""
    values: dict[str, set[str]] = {key: set() for key in SHORT_NAMES}
    for job in jobs:
        for key, value in job.settings.items():
            values.setdefault(key, set()).add(str(value))
    return [key for key, seen in values.items() if len(seen) > 1]


def describe(job: Job, keys: Sequence[str]) -> list[str]:
    """The job's value of each of these settings, as "δ 0.31"."""
    held = [key for key in keys if key in job.settings]
    return [f"{SHORT_NAMES.get(key, key)} {shown(job.settings[key])}" for key in held]


def shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _number(position: int, entry: Json) -> int:
    return position if entry["trial"] is None else int(entry["trial"])


def _idle(settings: Json, typed: set[str]) -> set[str]:
    """Settings that a config lists although the job ignores them, or has no such feature.

    δ 0 or τ null that a user chose is one end of that setting's range, and stays.
    """
    augmenter, idle = settings.get("augmenter"), {"dataset.verify"}
    if augmenter in ("random", "biased_attributes") and settings.get("augmenter.delta") == 0:
        idle |= {"augmenter.delta"} - typed
    if settings.get("augmenter.edge_drop_rate") == 0:
        idle.add("augmenter.delta")
    if settings.get("augmenter.tau", 0) is None:
        idle.add("augmenter.beta")
        if augmenter in ("random", "biased_edges"):
            idle |= {"augmenter.tau"} - typed
    if settings.get("splits"):
        idle.add("dataset.split_seed")
    return idle


def _flatten(config: Json, prefix: str = "") -> Json:
    flat = {}
    for key, value in config.items():
        if isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{key}."))
        elif key == "name" and prefix:
            flat[prefix.removesuffix(".")] = value
        elif not key.startswith("_"):
            flat[prefix + key] = value
    return flat


def _record(folder: Path, failed: bool = False) -> Json | None:
    names = ["failure.json"] if failed else ["result.json", "failure.json"]
    return next((_read(folder / name) for name in names if (folder / name).exists()), None)


def _read(path: Path) -> Json:
    try:
        content = read_json(path)
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Delete it, or run it again.") from error
    if not isinstance(content, dict) or content.get("format") != 1:
        raise UserError(f"{path} is not in a format that this version of fairsweep reads.")
    return content
