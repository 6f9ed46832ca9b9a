"""Sort jobs into those that can be held against each other, and choose among them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairsweep.disclosure import FEWEST, large_cells
from fairsweep.evaluation.objectives import GAP_NAMES, GAP_PARTS, Gap, objectives
from fairsweep.evaluation.recommendation import flaw, front, recommend
from fairsweep.files import Json
from fairsweep.reports.guarded import guarded
from fairsweep.reports.jobs import Job
from fairsweep.reports.settings import METHOD_PARTS, NEEDS_GROUP, describe, method_name, needs_group
from fairsweep.reports.variation import Variation, variations

DEFAULT_GAP: Gap = "sp_eo"
FEW = 20  # validation nodes behind a group's rate; each then moves it by over 5 points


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
    def varied(self) -> list[Variation]:
        return variations(self.jobs)

    @cached_property
    def _varied_keys(self) -> dict[int, list[str]]:
        """By job number."""
        keys = defaultdict(list)
        for variation in self.varied:
            for job in variation.jobs:
                keys[job.number].append(variation.key)
        return keys

    @cached_property
    def recommended(self) -> Job | None:
        position = recommend(self.results, self.gap, self.max_gap)
        return None if position is None else self.jobs[position]

    def front(self, gap: Gap) -> list[Job]:
        return [self.jobs[position] for position in front(self.results, gap)]

    def label(self, job: Job) -> str:
        """What tells the job from the others. The method is left out where all share it."""
        described = self.described(job)
        if not described or set(METHOD_PARTS) & set(self._varied_keys[job.number]):
            described.insert(0, method_name(job.settings))
        return ", ".join(described)

    def described(self, job: Job) -> list[str]:
        """The job's value of each varied setting that its method's name does not tell."""
        keys = [key for key in self._varied_keys[job.number] if key not in METHOD_PARTS]
        return describe(job.settings, keys)

    @property
    def gap_name(self) -> str:
        return f"guarded {GAP_NAMES[self.gap]}"

    def headline(self) -> str:
        if self.recommended is None:
            return "Nothing qualifies"
        return f"{'Take' if self.jobs[1:] else 'Only'} job {self.recommended.number}"

    def cautions(self, job: Job) -> list[str]:
        """What the job needs, what the test nodes say against the limit, and what they cannot."""
        test = guarded(job.record, "test", self.gap)
        cautions = [NEEDS_GROUP] if needs_group(job.record) else []
        cautions += [
            f"With {key}=true the model decides by each node's group, which some uses forbid."
            for key in ("dataset.use_sensitive", "dataset.link_by_sensitive")
            if job.settings.get(key)
        ]
        if job.settings.get("fairness") == "edits":
            cautions.append("An EDITS model scores only the nodes of its training graph.")
        cautions += _too_few(job.record, self.gap)
        if self.max_gap is not None and test["mean"] is not None:
            if test["mean"] > self.max_gap:
                cautions.append(
                    f"On test nodes its {self.gap_name} is {test['mean']:.1f}, above the limit of"
                    f" {self.max_gap:g}."
                )
            elif test["high"] > self.max_gap:
                cautions.append(
                    f"The test nodes cannot confirm the limit: its {self.gap_name} may be as large"
                    f" as {test['high']:.1f}."
                )
        if len({run["seed"] for run in job.record["runs"]}) == 1:
            cautions.append(
                "With one seed, the intervals leave out how much another seed would differ."
            )
        return cautions

    def reason(self) -> str:
        """Why this job is recommended, or why none is."""
        name, usable = self.gap_name, self.front(self.gap)
        if self.results[0].get("selected_on_test"):
            return "These jobs were selected on their test nodes, so their values are optimistic."
        if not usable:
            flaws = [flaw(result, self.gap) for result in self.results]
            counts = ", ".join(f"{flaws.count(kind)} {kind}" for kind in dict.fromkeys(flaws))
            return f"No job makes useful decisions with a measurable gap on validation: {counts}."
        if self.recommended and len(self.jobs) == 1:
            alone = "No other job finished on this data, so there was nothing to choose."
            within = "" if self.max_gap is None else f" Its validation {name} is within the limit."
            return alone + within
        if self.max_gap is None:
            return (
                f"The best validation AUC minus {name}, among jobs that keep at least half of the"
                " front's best lead over chance in balanced accuracy."
            )
        limit = f"useful decisions and a validation {name} of at most {self.max_gap:g}"
        if self.recommended:
            return f"The best validation AUC among jobs with {limit}."
        _, smallest = objectives(usable[0].record["runs"], self.gap)
        return f"No job has {limit}. The nearest is job {usable[0].number}, with {smallest:.2f}."


def _too_few(result: Json, gap: Gap) -> list[str]:
    """A gap is set by its extreme groups, so one small group can make it mostly chance."""
    counted = "positives" if "delta_eo" in GAP_PARTS[gap] else "nodes"
    groups = result["runs"][0]["groups"]["val"]
    sizes = {name: _size(group, counted) for name, group in groups.items()}
    smallest = min(sizes, key=lambda name: (sizes[name], groups[name]["nodes"] or 0), default=None)
    if smallest is None or sizes[smallest] >= FEW:
        return []
    group = large_cells(groups).get(smallest)
    if not (group and group["nodes"]):
        fact = f"A group has fewer than {FEWEST} validation nodes"
    else:
        few = f"fewer than {FEWEST} of them with one of the labels"
        labels = f"{group['positives']} of them positive" if group["positives"] else few
        fact = f"The group {smallest} has {group['nodes']} validation nodes, {labels}"
    return [
        f"{fact}, so the gaps, and this choice, are largely chance. It needs more labelled nodes,"
        " or to be merged with another group."
    ]


def _size(group: Json, counted: str) -> int:
    """A count that was withheld is small. A group without positives has no part in ΔEO."""
    return 0 if group[counted] is None else group[counted] or group["nodes"]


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
    keys: list[str] = []

    def told(other: Job, keys: list[str]) -> tuple[str, ...]:
        return tuple(
            describe(other.settings, [k for k in keys if other.settings.get(k) is not None])
        )

    def kinds(keys: list[str]) -> int:
        return len({told(other, keys) for other in namesakes})

    for key in dict.fromkeys(key for other in namesakes for key in other.settings):
        if key.startswith(("dataset.", "splits")) and kinds([*keys, key]) > kinds(keys):
            keys.append(key)
    details = list(told(job, keys))
    if sum(told(other, keys) == told(job, keys) for other in namesakes) > 1:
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
