"""Read the jobs of a sweep, or of a whole output folder."""

import json
import shlex
from collections.abc import Sequence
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
        """The config under the keys that users type: `fairness`, `augmenter.delta`."""
        return _flatten(self.record.get("config") or {})


def read_sweep(folder: Path) -> Json:
    return _read(folder / "sweep.json")


def sweep_jobs(output_dir: Path, sweep: Json) -> list[Job]:
    """In the sweep's order, and numbered by it. A job that it lists twice appears once."""
    jobs: dict[Path | int, Job] = {}
    for position, entry in enumerate(sweep["jobs"]):
        number = position if entry["trial"] is None else entry["trial"]
        folder = output_dir / entry["folder"] if entry["folder"] else None
        if folder not in jobs:
            lost = {**entry, "error": entry["error"] or "Its result.json is gone."}
            record = _record(folder, entry["status"] == "failed") if folder else None
            jobs[folder or position] = Job(number, folder, record or lost)
    return list(jobs.values())


def all_jobs(output_dir: Path) -> list[Job]:
    folders = sorted((output_dir / "jobs").glob("[!.]*"))
    found = [(folder, record) for folder in folders if (record := _record(folder))]
    return [Job(number, folder, record) for number, (folder, record) in enumerate(found)]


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
    return [f"{SHORT_NAMES.get(key, key)} {_shown(job.settings[key])}" for key in held]


def _shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return f"{value:.3g}" if isinstance(value, float) else str(value)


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
