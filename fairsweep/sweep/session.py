"""Carry out one plan, keeping its files, its display and its MLflow runs up to date."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress

from omegaconf import OmegaConf

from fairsweep.components import check_value
from fairsweep.execution.scheduler import Scheduler
from fairsweep.files import digest
from fairsweep.passwords import redact
from fairsweep.pipeline.job import Job, slug
from fairsweep.planning.plan import Plan
from fairsweep.results.labels import Labels, MethodLabels
from fairsweep.results.outcome import Outcome
from fairsweep.results.sweep import Sweep, in_order
from fairsweep.results.told import natural_gap
from fairsweep.sweep.callbacks import Callbacks
from fairsweep.sweep.folders import JobFolders
from fairsweep.terminal import summary
from fairsweep.terminal.progress import Progress, say, shown
from fairsweep.tracking.messages import Messages
from fairsweep.tracking.outbox import Outbox
from fairsweep.tracking.records import Status

SAVE_SECONDS = 5
SECONDS_TO_STOP = 2


class Session:
    def __init__(self, plan: Plan, callbacks: Callbacks, shared: bool) -> None:
        self.plan = plan
        self.rerun = check_value("rerun", plan.config["rerun"], bool)
        self.jobs = list({job.folder: job for job in plan.jobs}.values())
        root = plan.workspace.root
        command = [redact(word) for word in plan.composer.arguments.words]
        self.search = None
        if plan.swept is not None:
            from fairsweep.search.trials import Search

            self.search = search = Search(plan)
            self.sweep = Sweep("search", search.name, search.key, root, command)
            self.sweep.gap, self.sweep.max_gap = search.gap, search.max_gap
            self.labels = MethodLabels(plan.fixed) if search.methods else Labels([*search.space])
        else:
            datasets = dict.fromkeys(job.dataset["name"] for job in self.jobs)
            named = OmegaConf.select(plan.whole, "experiment.name")
            name = slug(str(named)) if named else slug("grid", *datasets)
            key = digest(name, plan.multirun, sorted(job.folder.name for job in self.jobs))
            self.sweep = Sweep("grid" if plan.multirun else "job", name, key, root, command)
            self.labels = Labels.of(self.jobs)
            self.sweep.gap = natural_gap([job.config for job in self.jobs])
        spare = 2 * self.search.n_trials if self.search else 0  # as many trials may fail
        self.folders = JobFolders(plan, self.sweep, callbacks, shared, spare)
        space = self.search.ranges if self.search else None
        self.messages = Messages(self.sweep, self.labels, self.jobs, space, plan.config["tracking"])

    def run(self) -> Sweep:
        lock = self.plan.workspace.lock(self.sweep.key)
        with suppress(TimeoutError):
            lock.acquire(blocking=False)
        if not lock.is_locked:
            say("The same command is running elsewhere. Waiting for it.")
            lock.acquire()
        try:
            self._run_mirrored()
        finally:
            lock.release()
            self.plan.workspace.tidy()
        return self.sweep

    def _run_mirrored(self) -> None:
        sweep = self.sweep
        self.outbox = Outbox(self.plan.workspace, self.plan.config["tracking"])
        status: Status
        status, seconds = "KILLED", SECONDS_TO_STOP
        try:
            if sweep.folder:
                self.outbox.post(self.messages.of_sweep("RUNNING"))
            self._train()
            summary.show(sweep, self.labels)
            if sweep.folder:
                from fairsweep.reports.page import write_report

                say(f"Report: {shown(write_report(sweep.root, sweep.folder))}")
            status, seconds = "FINISHED" if sweep.succeeded else "FAILED", 0
        finally:
            last = self.messages.of_sweep(status) if sweep.folder else None
            if (behind := self.outbox.close(last, seconds or None)) and not seconds:
                say(f"MLflow is behind: {behind}", "yellow")
                say("No result is lost.", "yellow")
            self.folders.close(self.search.solutions if self.search else [])

    def _train(self) -> None:
        sweep, launcher = self.sweep, self.plan.launcher
        launcher.make_room([run for job in self.jobs for run in job.runs])
        total = self.search.n_trials if self.search else len(self.jobs)
        minutes = self.search.minutes if self.search else None
        with closing(launcher), Progress(sweep, self.labels, total, minutes) as progress:

            def started(job: Job, trial: int | None) -> None:
                self.messages.start(job, trial)
                self.folders.start(job, trial)

            def ended(outcome: Outcome, trained: int, reused: int) -> None:
                progress.ended(outcome, trained, reused)
                self.folders.end(outcome)

            scheduler = Scheduler(launcher, self.rerun, started, ended, progress.under_way)
            due, finished = 0.0, False
            try:
                for outcome in self.search.run(scheduler) if self.search else self._grid(scheduler):
                    sweep.outcomes.append(outcome)
                    self.outbox.post(self.messages.of_job(outcome))
                    if time.monotonic() > due:
                        sweep.save(finished=False)
                        if not self.search or (sweep.succeeded and progress.recommend()):
                            due = time.monotonic() + SAVE_SECONDS
                finished = True
            finally:
                self._put_in_order()
                sweep.save(finished=finished)

    def _grid(self, scheduler: Scheduler) -> Iterator[Outcome]:
        for job in self.jobs:
            scheduler.submit(job)
        return (scheduler.next_outcome() for _ in self.jobs)

    def _put_in_order(self) -> None:
        if self.search:
            self.sweep.outcomes = in_order(self.sweep.outcomes)
        else:
            ended = {outcome.folder: outcome for outcome in self.sweep.outcomes}
            self.sweep.outcomes = [ended[j.folder] for j in self.plan.jobs if j.folder in ended]
