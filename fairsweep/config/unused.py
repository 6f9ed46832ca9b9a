"""Refuse an override that no job of the command would use, and say what may be meant."""

import difflib
from collections.abc import Iterable

from fairsweep.config.compose import Composed
from fairsweep.config.idle import NETWORK, has_network, idle_settings, needs_network
from fairsweep.config.keys import GROUPS
from fairsweep.errors import UserError
from fairsweep.settings import flatten


def require_used(keys: Iterable[str], jobs: list[Composed]) -> None:
    used = set().union(*(job.used for job in jobs))
    for key in (key for key in keys if key not in used):
        if needs_network(key) and not any(has_network(job.config) for job in jobs):
            own = key.rpartition(".")[2]
            advice = f". Did you mean fairness.{own}?" * (own in jobs[0].config["fairness"])
            raise UserError(f"{key}: has no effect without {NETWORK}{advice}")
        if needed := idle_settings(jobs[0].config).get(key):
            raise UserError(f"{key}: has no effect without {needed}")
        known = {name for job in jobs[:100] for name, _ in flatten(job.config)} | set(GROUPS)
        endings = sorted(name for name in known if name.endswith(f".{key}"))
        close = endings or difflib.get_close_matches(key, known, 1, cutoff=0.8)
        group = key.partition(".")[0]
        options = sorted({job.choices[group] for job in jobs if group in job.choices})
        owner = f"{group}={','.join(options)} has no such setting" if options else "no such setting"
        if group == "search" and not any("search" in job.config for job in jobs):
            owner = "only a search uses this; add search=methods"
        raise UserError(f"{key}: {owner}" + (f". Did you mean {close[0]}?" if close else ""))
