"""What MLflow is told of a sweep and of its jobs, as they happen."""

import getpass
import math
import shlex
import subprocess
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fairsweep.components import check_value
from fairsweep.data.own.table import listed
from fairsweep.evaluation.objectives import GAPS
from fairsweep.files import digest
from fairsweep.pipeline.job import Job
from fairsweep.results.labels import Labels
from fairsweep.results.outcome import Outcome
from fairsweep.results.recommendation import flaw, front, objectives, recommend, told
from fairsweep.results.settings import flat_settings, shown
from fairsweep.results.sweep import Sweep
from fairsweep.results.wording import sentences
from fairsweep.settings import TrackingSettings, key_of
from fairsweep.terminal.progress import role
from fairsweep.tracking.content import OBJECTIVES
from fairsweep.tracking.records import Consent, JobMessage, Standing, Status, SweepMessage, now

SOURCE = {"mlflow.source.name": "fairsweep", "mlflow.source.type": "LOCAL"}
SHOWN_VALUES = 20  # of one key of a grid


class Messages:
    """`space` says what each varied key may be, after its method and a slash if it has one."""

    def __init__(
        self,
        sweep: Sweep,
        labels: Labels,
        jobs: Sequence[Job],
        space: Mapping[str, str] | None,
        config: TrackingSettings,
    ) -> None:
        self.sweep, self.labels = sweep, labels
        self.space = _grid_space(jobs) if space is None else space
        self.consent = Consent(
            send_people=check_value("tracking.send_people", config["send_people"], bool),
            send_model=check_value("tracking.send_model", config["send_model"], bool),
        )
        self._places = {job.folder: n for n, job in enumerate(jobs) if sweep.kind == "grid"}
        self._started: dict[tuple[Path, int | None], int] = {}
        self._began, self._source = now(), _source()

    def start(self, job: Job, trial: int | None) -> None:
        self._started[job.folder, trial] = now()

    def of_job(self, outcome: Outcome) -> JobMessage:
        sweep, result, ended = self.sweep, outcome.result, now()
        number = self._places.get(outcome.folder, outcome.trial)
        values = [*told(result, sweep.gap), objectives(result, sweep.gap)[1]] if result else []
        scores = zip(OBJECTIVES, values, strict=False)
        tags = {
            "command": shlex.join(["fairsweep", *outcome.overrides]),
            "status": flaw(result, sweep.gap) or "usable" if result else "failed",
            "gap": sweep.gap,
        }
        typed = (key_of(line) for line in outcome.overrides)
        chosen = [key for key in typed if not key.startswith(("dataset.", "seeds", "task"))]
        return {
            "kind": "job",
            "key": self._key(outcome),
            "name": self._name(outcome, number),
            "status": "FAILED" if outcome.error else "FINISHED",
            "folder": sweep.relative(outcome.folder),
            "tags": self._source | tags | (_ranks(number, False, False) if sweep.folder else {}),
            "started": self._started.pop((outcome.folder, outcome.trial), ended),
            "ended": ended,
            "objectives": {name: value for name, value in scores if not math.isnan(value)},
            "chosen": chosen + self._varied(outcome),
            "sweep": self.of_sweep("RUNNING") if sweep.folder else None,
            **self.consent,
        }

    def of_sweep(self, status: Status) -> SweepMessage:
        sweep, over = self.sweep, status in ("FINISHED", "FAILED")
        command = shlex.join(["fairsweep", *sweep.command])
        space = "\n".join(f"{key}: {values}" for key, values in self.space.items())
        tags = {"command": command, "space": space, "gap": sweep.gap}
        tags["max_gap"] = "none" if sweep.max_gap is None else f"{sweep.max_gap:g}"
        standings = self._standings() if over else {}
        if over:
            best = [each["name"] for each in standings.values() if each["model"]]
            tags["winner"] = ", ".join(best) or "none"
            tags["verdict"] = sweep.verdict["finding"] if sweep.verdict else "none"
            tags["mlflow.note.content"] = self._account(best, space)
        return {
            "kind": "sweep",
            "key": sweep.key,
            "name": sweep.name,
            "status": status,
            "folder": sweep.relative(sweep.folder or sweep.root),
            "tags": self._source | tags,
            "started": self._began,
            "ended": now(),
            "standings": standings,
            **self.consent,
        }

    def _standings(self) -> dict[str, Standing]:
        """As in the report, jobs are ranked among those on the same data."""
        sweep, by_data = self.sweep, defaultdict(list)
        for outcome in sweep.distinct:
            if outcome.result:
                by_data[outcome.result["dataset"]["fingerprint"]].append((outcome, outcome.result))
        leading, best = set(), set()
        for pairs in by_data.values():
            keys, results = [self._key(each) for each, _ in pairs], [each for _, each in pairs]
            leading |= {keys[index] for index in front(results, sweep.gap)}
            if (index := recommend(results, sweep.gap, sweep.max_gap)) is not None:
                best.add(keys[index])
        numbers, standings = sweep.numbers, {}
        for outcome in sweep.distinct:
            key, number = self._key(outcome), numbers[outcome.folder, outcome.trial]
            tags = _ranks(number, key in leading, key in best)
            standings[key] = Standing(
                name=self._name(outcome, number), tags=tags, model=key in best
            )
        return standings

    def _account(self, best: list[str], space: str) -> str:
        """In Markdown. Users' text is indented, so that it stays text."""
        sweep = self.sweep
        lines = sentences(sweep.verdict) if sweep.verdict else []
        if best:
            lines += [f"Recommended, by validation AUC and {GAPS[sweep.gap].label}:"]
            lines += [textwrap.indent("\n".join(best), "    ")]
        else:
            lines += ["No job qualifies. report.html, among the artifacts, says why."]
        lines += [f"Jobs: {len(sweep.complete)} finished, {len(sweep.failed)} failed."]
        lines += ["What varied:", textwrap.indent(space, "    ")] if space else []
        return "\n\n".join(lines)

    def _varied(self, outcome: Outcome) -> list[str]:
        """Also those at their defaults, since Compare draws a missing value as the largest."""
        owned = (name.rpartition("/") for name in self.space)
        return [key for owner, _, key in owned if owner in ("", outcome.config["fairness"]["name"])]

    def _key(self, outcome: Outcome) -> str:
        return digest(self.sweep.key, outcome.folder.name, outcome.trial)

    def _name(self, outcome: Outcome, number: int | None) -> str:
        words = " ".join(filter(None, [role(self.sweep, outcome), self.labels.name(outcome)]))
        return ": ".join(filter(None, ["" if number is None else f"job {number}", words]))


def _ranks(number: int | None, on_front: bool, recommended: bool) -> dict[str, str]:
    tags = {"front": str(on_front).lower(), "recommended": str(recommended).lower()}
    return tags if number is None else tags | {"job": str(number)}


def _grid_space(jobs: Sequence[Job]) -> dict[str, str]:
    settings = [flat_settings(job.config) for job in jobs]
    space = {}
    for key in dict.fromkeys(key_of(line) for job in jobs for line in job.overrides):
        values = list(dict.fromkeys(shown(each[key]) for each in settings if key in each))
        if values[1:]:
            space[key] = listed(values, SHOWN_VALUES)
    return space


def _source() -> dict[str, str]:
    """Who ran the command, and the commit of the folder that they ran it in."""
    tags = dict(SOURCE)
    with suppress(KeyError, OSError):  # a container's user may have no name
        tags["mlflow.user"] = getpass.getuser()
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "rev-parse", "HEAD"]
        found = subprocess.run(command, capture_output=True, text=True, check=True)
        tags["mlflow.source.git.commit"] = found.stdout.strip()
    return tags
