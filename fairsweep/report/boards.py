"""Sort jobs into those that can be held against each other, and choose among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairsweep.evaluation.objectives import GAP_NAMES, Gap, objectives
from fairsweep.evaluation.recommendation import flaw, front, recommend
from fairsweep.files import Json
from fairsweep.report.jobs import Job, describe, varied

DEFAULT_GAP: Gap = "sp_eo"


@dataclass(frozen=True)
class Board:
    """The finished jobs on one dataset and split, and the constraint to choose under."""

    title: str
    jobs: list[Job]
    gap: Gap
    max_gap: float | None

    @property
    def results(self) -> list[Json]:
        return [job.record for job in self.jobs]

    @cached_property
    def varied(self) -> list[str]:
        return varied(self.jobs)

    @cached_property
    def recommended(self) -> Job | None:
        position = recommend(self.results, self.gap, self.max_gap)
        return None if position is None else self.jobs[position]

    def front(self, gap: Gap) -> list[Job]:
        return [self.jobs[position] for position in front(self.results, gap)]

    def label(self, job: Job) -> str:
        return ", ".join(describe(job, self.varied or ["fairness", "augmenter", "backbone"]))

    def reason(self) -> str:
        """Why this job is recommended, or why none is."""
        name, usable = GAP_NAMES[self.gap], self.front(self.gap)
        if self.results[0].get("selected_on_test"):
            return "These jobs were selected on their test nodes, so their values are optimistic."
        if not usable:
            flaws = [flaw(result, self.gap) for result in self.results]
            counts = ", ".join(f"{flaws.count(kind)} {kind}" for kind in dict.fromkeys(flaws))
            return f"No job makes useful decisions with a measurable gap on validation: {counts}."
        if self.max_gap is None:
            return f"The best validation AUC minus {name} among jobs with useful decisions."
        limit = f"useful decisions and a validation {name} of at most {self.max_gap:g}"
        if self.recommended:
            return f"The best validation AUC among jobs with {limit}."
        _, smallest = objectives(usable[0].record["runs"], self.gap)
        return f"No job has {limit}. The nearest is job {usable[0].number}, with {smallest:.2f}."


def sort_into_boards(
    jobs: Sequence[Job], sweeps: Sequence[Json], gap: Gap | None, max_gap: float | None
) -> list[Board]:
    """One board per fingerprint, the fullest first. `sweeps` come oldest first."""
    grouped: dict[str, list[Job]] = {}
    for job in jobs:
        if not job.failed:
            grouped.setdefault(job.dataset["fingerprint"], []).append(job)
    groups = sorted(grouped.values(), key=len, reverse=True)
    firsts = [group[0] for group in groups]
    return [
        Board(_title(group[0], firsts), group, *_constraint(group, sweeps, gap, max_gap))
        for group in groups
    ]


def _title(job: Job, firsts: Sequence[Job]) -> str:
    """The dataset's name, with whatever tells it from others of that name."""
    name = job.dataset["name"]
    namesakes = [other for other in firsts if other.dataset["name"] == name]
    keys = [key for key in varied(namesakes) if key.startswith(("dataset.", "splits"))]
    details = describe(job, keys)
    if sum(describe(other, keys) == details for other in namesakes) > 1:
        details.append(job.dataset["fingerprint"][:8])
    if job.record.get("selected_on_test"):
        details.append("selected on test")
    return f"{name} ({', '.join(details)})" if details else name


def _constraint(
    jobs: Sequence[Job], sweeps: Sequence[Json], gap: Gap | None, max_gap: float | None
) -> tuple[Gap, float | None]:
    """What is asked for now, else by the latest sweep on this data, preferably with a limit."""
    names = {job.folder.name for job in jobs if job.folder}
    own = [s for s in sweeps if any(Path(j["folder"] or "").name in names for j in s["jobs"])]
    latest = max(reversed(own), key=lambda sweep: sweep["max_gap"] is not None, default={})
    stated = latest.get("gap") or DEFAULT_GAP
    if max_gap is None and gap in (None, stated):  # a limit on one gap says nothing of another
        max_gap = latest.get("max_gap")
    return gap or stated, max_gap
