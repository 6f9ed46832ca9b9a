"""One progress bar, and one line for each job as it ends."""

import math
import time
from collections import Counter
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console

from fairsweep.evaluation.objectives import GAPS
from fairsweep.passwords import redact
from fairsweep.results.labels import Labels
from fairsweep.results.outcome import Outcome
from fairsweep.results.recommendation import objectives, runs_above_floors
from fairsweep.results.sweep import Sweep

console = Console(markup=False, emoji=False, highlight=False)


def say(text: str = "", style: str | None = None) -> None:
    console.print(redact(text), style=style, soft_wrap=True)


class Progress:
    def __init__(
        self, sweep: Sweep, labels: Labels, total: int, minutes: float | None = None
    ) -> None:
        self._limit = 60 * (minutes or math.inf)
        self.sweep, self.labels, self.total = sweep, labels, total
        self._done = self._reused_jobs = 0
        self._seeds: Counter[str] = Counter()
        self._bar = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            rich.progress.TimeElapsedColumn(),
            "{task.fields[left]}",
            console=console,
            transient=True,
            refresh_per_second=2,
            disable=not (console.is_terminal or console.is_jupyter),
        )
        self._task = self._bar.add_task("Training", total=total, left="")
        self._began, self._left = time.monotonic(), ""

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
        trained, reused = self._seeds["trained"], self._seeds["reused"]
        hint = " (rerun=true trains them again)" if reused else ""
        say(f"Seeds: {trained} trained, {reused} reused{hint}.")

    def under_way(self, jobs: float) -> None:
        """Reused jobs leave the bar, since they say nothing about the time that is left."""
        done, total = self._done - self._reused_jobs, self.total - self._reused_jobs
        elapsed = time.monotonic() - self._began
        share = min(max((done + jobs) / max(total, 1), elapsed / self._limit), 0.999)
        if share:
            seconds = elapsed * (1 - share) / share
            self._left = f"{timedelta(seconds=round(seconds))} left"
        self._bar.update(self._task, completed=share, total=1, left=self._left)

    def ended(self, outcome: Outcome, reused: int) -> None:
        if outcome.result or self.sweep.kind != "search":
            self._done += 1
        label = self.labels.line(outcome)
        place = f"[{self._done:>{len(str(self.total))}}/{self.total}]"
        if not outcome.result:
            return say(f"{place} FAILED {label}: {outcome.error}", "red")
        runs = outcome.result["runs"]
        self._seeds.update(trained=len(runs) - reused, reused=reused)
        self._reused_jobs += reused == len(runs)
        auc, gap = objectives(runs, self.sweep.gap)
        counts = {"collapsed": sum(run["collapsed"] for run in runs), "reused": reused}
        if outcome.config["trainer"]["selection"] == "fairest":
            counts["below the floors"] = len(runs) - runs_above_floors(outcome.result)
        notes = [f"{n} of {len(runs)} seeds {what}" for what, n in counts.items() if n]
        scores = f"val AUC {auc:.1f}, {GAPS[self.sweep.gap].label} {gap:.1f}"
        if self._left and self._bar.disable and self._done < self.total:
            notes.append(self._left)
        say(f"{place} {label}  {scores}" + (f"  ({'; '.join(notes)})" if notes else ""))
