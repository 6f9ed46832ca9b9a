"""Which settings vary, among the jobs in which they mean the same."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fairsweep.reports.jobs import FinishedJob
from fairsweep.results.settings import METHOD_PARTS, SHORT_NAMES, short_names

COMPONENTS = (*METHOD_PARTS, "augmenter")
ORDER = (*COMPONENTS, *(f"augmenter.{name}" for name in SHORT_NAMES))  # the other settings follow


class Variation(NamedTuple):
    key: str
    method: str | None  # None for a setting that means the same under every method
    name: str
    jobs: list[FinishedJob]


def variations(jobs: Sequence[FinishedJob]) -> list[Variation]:
    """What varies under every method, then method by method, the most tried first."""
    tried = Counter(job.settings.get("fairness") for job in jobs)
    holders: dict[tuple[str, str | None, str | None], list[FinishedJob]] = defaultdict(list)
    for job in jobs:
        for key in job.settings:
            holders[key, *_meaning(job, key)].append(job)
    by_method: dict[str | None, list[tuple[str, list[FinishedJob]]]] = defaultdict(list)
    for (key, method, _), held in holders.items():
        if len({str(job.settings[key]) for job in held}) > 1:
            by_method[method].append((key, held))
    return [
        variation
        for method in sorted(
            by_method, key=lambda method: (method is not None, -tried[method], method)
        )
        for variation in _named(method, by_method[method])
    ]


def _meaning(job: FinishedJob, key: str) -> tuple[str | None, str | None]:
    """The method, and the component within it, that give the key its meaning."""
    section, _, setting = key.partition(".")
    if key == "fairness" or section not in (*COMPONENTS, "trainer"):
        return None, None
    component = job.settings.get(section) if setting else None
    if setting and section == "augmenter":  # the thesis's four are one class, and share settings
        component = job.result["config"]["augmenter"].get("_target_", component)
    return job.settings.get("fairness"), component


def _named(method: str | None, varied: list[tuple[str, list[FinishedJob]]]) -> list[Variation]:
    varied.sort(key=lambda each: ORDER.index(each[0]) if each[0] in ORDER else len(ORDER))
    uses = Counter(key for key, _ in varied)
    names, found = short_names(list(uses)), []
    for key, jobs in varied:
        name = names[key]
        if uses[key] > 1:
            owners = dict.fromkeys(job.settings[key.partition(".")[0]] for job in jobs)
            name += f" ({', '.join(owners)})"
        found.append(Variation(key, method, name, jobs))
    return found
