"""The audits of the data that a command would train on."""

from collections.abc import Iterator, Sequence

from fairsweep.audits.findings import audit
from fairsweep.data.cache import read_dataset
from fairsweep.files import permitted
from fairsweep.pipeline.job import Job, audit_tau
from fairsweep.planning.plan import plan
from fairsweep.results.reading import read_audit
from fairsweep.results.records import Audit


def audits(words: Sequence[str]) -> Iterator[tuple[Job, Audit]]:
    """A job and the audit of each dataset and τ that the arguments lead to."""
    wanted = {}
    for each in plan(["-m", *words]):
        with permitted(each.config["permissions"]):
            jobs = each.jobs  # which caches their data
        for job in jobs:
            stored = each.workspace.audits / f"{job.dataset['fingerprint']}.json"
            wanted[job.datasets()[0], audit_tau(job.config)] = job, stored
    for (path, tau), (job, stored) in wanted.items():
        found = read_audit(stored)  # preparing a job audits its data, but keeps one τ only
        if found.pop("basis", None) != {"tau": tau, "data": path.stem}:
            found = audit(read_dataset(path), tau)
        yield job, found
