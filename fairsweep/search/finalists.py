"""The jobs that a search runs beside its trials: plain models first, and finalists last."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from fairsweep.config.arguments import Point
from fairsweep.errors import UserError
from fairsweep.evaluation.objectives import Gap
from fairsweep.execution.scheduler import Scheduler
from fairsweep.pipeline.job import Job
from fairsweep.planning.plan import Plan
from fairsweep.results.outcome import Outcome
from fairsweep.results.sweep import in_order
from fairsweep.results.verdict import contenders, is_plain
from fairsweep.search.space import listed_points

AIMED_AT_FAIRNESS = ("fairness", "augmenter", "postprocess")
HOPS = "fairness.hops"


def plain_jobs(plan: Plan, build: Callable[[Point], Job]) -> list[Job]:
    """Those of `search.plain` that can run, with the command's data, backbone and training."""
    own, across = plan.composed[0].choices, "choices" in plan.config["search"]
    if not across and own["fairness"] == "none" and all(is_plain(j.config) for j in plan.jobs):
        return []  # every trial is one
    kept = {k: v for k, v in plan.fixed.items() if k.partition(".")[0] not in AIMED_AT_FAIRNESS}
    jobs = []
    for listed in listed_points(plan, "plain"):
        if HOPS in listed and HOPS in plan.fixed:  # by the command, or for want of edges
            listed |= {HOPS: plan.fixed[HOPS]}
        point: Point = {} if across else {"backbone": own["backbone"]}
        if across or listed.get("fairness") == own["fairness"]:
            point |= {k: v for k, v in plan.fixed.items() if k.startswith("fairness.")}
        with suppress(UserError):
            jobs.append(build(point | listed | {"augmenter": "none", "postprocess": "none"} | kept))
    return list({job.folder: job for job in jobs}.values())


def finalists(
    scheduler: Scheduler,
    outcomes: list[Outcome],
    whole: Callable[[Outcome], Job],
    gap: Gap,
    max_gap: float | None,
) -> Iterator[Outcome]:
    """Give the recommended job and the plain one every seed. That may change the choice."""
    while True:
        outcomes = in_order(outcomes)
        complete = [outcome for outcome in outcomes if outcome.result]
        places = contenders([each.result for each in complete if each.result], gap, max_gap)
        jobs = (whole(complete[place]) for place in places if place is not None)
        ended = {outcome.folder for outcome in outcomes}
        wanted = {job.folder: job for job in jobs if job.folder not in ended}
        if not wanted:
            return
        for job in wanted.values():
            scheduler.submit(job)
        for _ in wanted:
            outcomes.append(scheduler.next_outcome())
            yield outcomes[-1]
