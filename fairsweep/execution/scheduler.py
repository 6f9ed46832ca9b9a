"""Keep every worker busy with seeds, and turn finished seeds into finished jobs."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fairsweep.execution.launchers import WAIT_SECONDS, Launcher
from fairsweep.files import is_intact, remove
from fairsweep.pipeline.gathering import write_failure, write_result
from fairsweep.pipeline.job import Job
from fairsweep.pipeline.seed import Failure, Run
from fairsweep.results.outcome import Outcome
from fairsweep.results.reading import read_result
from fairsweep.results.records import Result


@dataclass(eq=False)
class _Open:
    job: Job
    trial: int | None
    missing: set[str]  # keys of the seeds that it waits for
    trained: int = 0
    reused: int = 0  # a seed counts once, for the first job that has it
    result: Result | None = None  # from an earlier run
    failure: Failure | None = None
    started: bool = False


def _is_finished(run: Run) -> bool:
    """What is damaged is deleted here, as a worker takes any folder that it finds for whole."""
    if is_intact(run.folder):
        return True
    for folder, key in ((run.folder, run.key), (run.trained, run.training_key)):
        if folder.exists() and not is_intact(folder):
            with run.workspace.lock(key):
                if not is_intact(folder):  # another sweep may have been replacing it
                    remove(folder)
    return False


class Scheduler:
    """A seed that several jobs need trains once. One whose worker is killed gets a second try."""

    def __init__(
        self,
        launcher: Launcher,
        rerun: bool,
        on_start: Callable[[Job, int | None], None],
        on_outcome: Callable[[Outcome, int, int], None],
        on_progress: Callable[[float], None],
    ) -> None:
        self.launcher, self.rerun = launcher, rerun
        self.on_start, self.on_outcome, self.on_progress = on_start, on_outcome, on_progress
        self.trained: set[str] = set()
        self.killed: set[Path] = set()  # the jobs that failed because a worker was killed
        self._retried: set[str] = set()
        self._queue: deque[Run] = deque()
        self._running: dict[str, Run] = {}
        self._waiting: dict[str, list[_Open]] = {}  # by seed
        self._ready: deque[_Open] = deque()
        self._partly_done: set[_Open] = set()
        self._claimed: set[str] = set()  # the seeds of the submitted jobs
        self.open = 0  # submitted jobs whose outcome is still to come

    @property
    def has_room(self) -> bool:
        return len(self._running) + len(self._queue) < self.launcher.capacity

    def submit(self, job: Job, trial: int | None = None) -> None:
        keys = {run.key for run in job.runs}
        new = keys - self._claimed
        entry = _Open(job, trial, set())
        self._claimed |= keys
        self.open += 1
        if not self.rerun and is_intact(job.folder):
            entry.result = read_result(job.folder)
        else:
            for run in job.runs:
                if self._is_done(run):
                    continue
                entry.missing.add(run.key)
                if run.key not in self._waiting:
                    self._queue.append(run)
                self._waiting.setdefault(run.key, []).append(entry)
        entry.trained = len(new & (entry.missing | self.trained))
        entry.reused = len(new) - entry.trained
        if not entry.missing:
            self._ready.append(entry)

    def prepare(self, job: Job) -> None:
        """Train the seeds of a job that may be submitted later."""
        for run in job.runs:
            if not (self._is_done(run) or run.key in self._waiting):
                self._waiting[run.key] = []
                self._queue.append(run)

    def drop_trials(self) -> None:
        """Stop all that only a trial needs. The jobs that are no trials go on."""
        runs = [*self._running.values(), *self._queue]
        kept = {key: [e for e in es if e.trial is None] for key, es in self._waiting.items()}
        self._waiting = {key: entries for key, entries in kept.items() if entries}
        if self._running.keys() - self._waiting.keys():
            self.launcher.close()
            self._running = {}
        self._queue = deque(
            r for r in runs if r.key in self._waiting and r.key not in self._running
        )
        self._ready = deque(entry for entry in self._ready if entry.trial is None)
        self._partly_done = {entry for entry in self._partly_done if entry.trial is None}
        waiting = (e for entries in self._waiting.values() for e in entries if e.failure is None)
        self.open = len({*self._ready, *waiting})

    def next_outcome(self) -> Outcome:
        """Work until a submitted job ends."""
        outcome = self.outcome_before(math.inf)
        assert outcome
        return outcome

    def outcome_before(self, deadline: float) -> Outcome | None:
        """The same, but give up when the monotonic clock passes `deadline`."""
        self._fill()
        while not self._ready:
            left = deadline - time.monotonic()
            for run, failure in self.launcher.collect(min(max(left, 0), WAIT_SECONDS)):
                self._end(run, failure)
            self._fill()
            self.on_progress(self._under_way())
            if left <= 0 and not self._ready:
                return None
        return self._finish(self._ready.popleft())

    def _is_done(self, run: Run) -> bool:
        return run.key in self.trained or (not self.rerun and _is_finished(run))

    def _fill(self) -> None:
        runs: list[Run] = []
        while self._queue and len(self._running) < self.launcher.capacity:
            run = self._queue.popleft()
            wanted = any(entry.failure is None for entry in self._waiting[run.key])
            if wanted or run.key not in self._claimed:
                self._running[run.key] = run
                runs.append(run)
                for entry in self._waiting[run.key]:
                    self._start(entry)
            else:
                del self._waiting[run.key]
        if runs:
            self.launcher.start(runs, self.rerun)

    def _start(self, entry: _Open) -> None:
        if not entry.started:
            entry.started = True
            self.on_start(entry.job, entry.trial)

    def _end(self, run: Run, failure: Failure | None) -> None:
        del self._running[run.key]
        if failure is None:
            self.trained.add(run.key)
        elif failure.killed and run.key not in self._retried:
            self._retried.add(run.key)
            return self._queue.appendleft(run)
        for entry in (e for e in self._waiting.pop(run.key) if e.failure is None):
            entry.missing.remove(run.key)
            self._partly_done.add(entry)
            if failure:
                entry.failure = failure._replace(error=f"seed {run.seed}: {failure.error}")
            if failure or not entry.missing:
                self._ready.append(entry)

    def _under_way(self) -> float:
        """How many jobs' worth of work the open jobs have done."""
        done = sum(1 - len(e.missing) / len(e.job.runs) for e in self._partly_done)
        for key, run in self._running.items():
            done += run.progress() * sum(1 / len(e.job.runs) for e in self._waiting[key])
        return done

    def _finish(self, entry: _Open) -> Outcome:
        job = entry.job
        self._start(entry)
        self._partly_done.discard(entry)
        self.open -= 1
        if entry.failure:
            write_failure(job, entry.failure)
            if entry.failure.killed:
                self.killed.add(job.folder)
            outcome = job.outcome(None, entry.failure.error, entry.trial)
        else:
            outcome = job.outcome(entry.result or write_result(job), None, entry.trial)
        self.on_outcome(outcome, entry.trained, entry.reused)
        return outcome
