"""Sort jobs into those that can be held against each other, and choose among them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairsweep.evaluation.metrics import GroupRates
from fairsweep.evaluation.objectives import DEFAULT_GAP, GAPS, Gap, limit_on
from fairsweep.reports.guarded import guarded
from fairsweep.reports.jobs import FinishedJob
from fairsweep.reports.variation import Variation, variations
from fairsweep.results.disclosure import FEWEST, large_cells
from fairsweep.results.recommendation import flaw, front, objectives, recommend, standings
from fairsweep.results.records import Result, SweepRecord
from fairsweep.results.settings import METHOD_PARTS, NEEDS_GROUP, describe, method_name, needs_group
from fairsweep.results.wording import reason_without_limit

FEW = 20  # validation nodes behind a group's rate; each then moves it by over 5 points


@dataclass(frozen=True)
class Tradeoff:
    """The finished jobs on one dataset and split, and the constraint to choose under."""

    title: str
    jobs: list[FinishedJob]
    gap: Gap
    max_gap: float | None

    @property
    def results(self) -> list[Result]:
        return [job.result for job in self.jobs]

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
    def recommended(self) -> FinishedJob | None:
        position = recommend(self.results, self.gap, self.max_gap)
        return None if position is None else self.jobs[position]

    def front(self, gap: Gap) -> list[FinishedJob]:
        return [self.jobs[position] for position in front(self.results, gap)]

    def label(self, job: FinishedJob) -> str:
        """What tells the job from the others. The method is left out where all share it."""
        described = self.described(job)
        if not described or set(METHOD_PARTS) & set(self._varied_keys[job.number]):
            described.insert(0, method_name(job.settings))
        return ", ".join(described)

    def described(self, job: FinishedJob) -> list[str]:
        """The job's value of each varied setting that its method's name does not tell."""
        keys = [key for key in self._varied_keys[job.number] if key not in METHOD_PARTS]
        return describe(job.settings, keys)

    @property
    def gap_name(self) -> str:
        return f"guarded {GAPS[self.gap].label}"

    def headline(self) -> str:
        if self.recommended is None:
            return "Nothing qualifies"
        return f"{'Take' if self.jobs[1:] else 'Only'} job {self.recommended.number}"

    def cautions(self, job: FinishedJob) -> list[str]:
        """What the job needs, what the test nodes say against the limit, and what they cannot."""
        test = guarded(job.result, "test", self.gap)
        cautions = [NEEDS_GROUP] if needs_group(job.result["config"]) else []
        cautions += [
            f"With {key}=true the model decides by each node's group, which some uses forbid."
            for key in ("dataset.use_sensitive", "dataset.link_by_sensitive")
            if job.settings.get(key)
        ]
        if job.settings.get("fairness") == "boosted" and job.settings.get("fairness.weight"):
            cautions.append("It estimates each node's group from proxies, which some uses forbid.")
        if job.settings.get("fairness") == "edits":
            cautions.append("An EDITS model scores only the nodes of its training graph.")
        cautions += _too_few(job.result, self.gap)
        if self.max_gap is not None and test:
            if test.mean > self.max_gap:
                cautions.append(
                    f"On test nodes its {self.gap_name} is {test.mean:.1f}, above the limit of"
                    f" {self.max_gap:g}."
                )
            elif test.high > self.max_gap:
                cautions.append(
                    f"The test nodes cannot confirm the limit: its {self.gap_name} may be as large"
                    f" as {test.high:.1f}."
                )
        if len({run["seed"] for run in job.result["runs"]}) == 1:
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
            return reason_without_limit(standings(self.results, self.gap), GAPS[self.gap].label)
        limit = f"useful decisions and a validation {name} of at most {self.max_gap:g}"
        if self.recommended:
            return f"The best validation AUC among jobs with {limit}."
        _, smallest = objectives(usable[0].result, self.gap)
        return f"No job has {limit}. The nearest is job {usable[0].number}, with {smallest:.2f}."


def _too_few(result: Result, gap: Gap) -> list[str]:
    """A gap is set by its extreme groups, so one small group can make it mostly chance."""
    groups = result["runs"][0]["groups"]["val"]
    sizes = {name: _size(group, gap) for name, group in groups.items()}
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


def _size(group: GroupRates, gap: Gap) -> int:
    """A count that was withheld is small. A group without positives has no part in ΔEO."""
    counted = group["positives"] if "delta_eo" in GAPS[gap].differences else group["nodes"]
    return 0 if counted is None else counted or group["nodes"] or 0


def sort_into_tradeoffs(
    jobs: Sequence[FinishedJob],
    sweeps: Sequence[SweepRecord],
    gap: Gap | None,
    max_gap: float | None,
) -> list[Tradeoff]:
    """One per fingerprint, the fullest first. `sweeps` come oldest first."""
    grouped: dict[str, list[FinishedJob]] = {}
    for job in jobs:
        grouped.setdefault(job.result["dataset"]["fingerprint"], []).append(job)
    groups = sorted(grouped.values(), key=len, reverse=True)
    firsts = [group[0] for group in groups]
    return [
        Tradeoff(_title(group[0], firsts), group, *_constraint(group, sweeps, gap, max_gap))
        for group in groups
    ]


def _title(job: FinishedJob, firsts: Sequence[FinishedJob]) -> str:
    """The dataset's name, with whatever tells it from others of that name."""
    name = job.result["dataset"]["name"]
    namesakes = [other for other in firsts if other.result["dataset"]["name"] == name]
    keys: list[str] = []

    def told(other: FinishedJob, keys: list[str]) -> tuple[str, ...]:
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
        details.append(job.result["dataset"]["fingerprint"][:8])
    if job.result.get("selected_on_test"):
        details.append("selected on test")
    return f"{name} ({', '.join(details)})" if details else name


def _constraint(
    jobs: Sequence[FinishedJob],
    sweeps: Sequence[SweepRecord],
    gap: Gap | None,
    max_gap: float | None,
) -> tuple[Gap, float | None]:
    """What is asked for now, else by the latest sweep on this data, preferably with a limit."""
    names = {job.folder.name for job in jobs}
    own = [s for s in sweeps if any(Path(j["folder"] or "").name in names for j in s["jobs"])]
    if not own:
        gap = gap or DEFAULT_GAP
        return gap, limit_on(gap, max_gap, "--max-gap")
    latest = max(reversed(own), key=lambda sweep: sweep["max_gap"] is not None)
    if max_gap is None and gap in (None, latest["gap"]):  # a limit holds for its own gap only
        max_gap = latest["max_gap"]
    gap = gap or latest["gap"]
    return gap, limit_on(gap, max_gap, "--max-gap")
