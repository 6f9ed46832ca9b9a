"""What a job, a grid or a search came to, and the files that say so."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from fairsweep.errors import Damaged
from fairsweep.evaluation.objectives import DEFAULT_GAP, Gap
from fairsweep.evaluation.verdict import Verdict
from fairsweep.files import write_json
from fairsweep.results.outcome import Outcome
from fairsweep.results.reading import read_record
from fairsweep.results.recommendation import front, recommend
from fairsweep.results.records import FORMAT, Recommendation, Result, SweepEntry, SweepRecord
from fairsweep.results.verdict import verdict_of


@dataclass
class Sweep:
    kind: Literal["job", "grid", "search"]
    name: str
    key: str
    root: Path
    command: list[str]  # without passwords
    gap: Gap = DEFAULT_GAP
    max_gap: float | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    verdict: Verdict | None = None  # once it is finished

    @property
    def folder(self) -> Path | None:
        return None if self.kind == "job" else self.root / "sweeps" / f"{self.name}-{self.key}"

    @property
    def distinct(self) -> list[Outcome]:
        """A grid lists a job again wherever the job ignores a key that varies."""
        return list({(each.folder, each.trial): each for each in self.outcomes}.values())

    @property
    def complete(self) -> list[Outcome]:
        return [outcome for outcome in self.distinct if outcome.result]

    @property
    def failed(self) -> list[Outcome]:
        return [outcome for outcome in self.distinct if outcome.error]

    @property
    def succeeded(self) -> bool:
        if self.kind == "search":
            return any(outcome.trial is not None for outcome in self.complete)
        return not self.failed

    @property
    def numbers(self) -> dict[tuple[Path, int | None], int]:
        """Each job's number in the report, by its folder and trial."""
        places = [(each.folder, each.trial) for each in self.distinct]
        return dict(zip(places, numbered([trial for _, trial in places]), strict=True))

    def front(self) -> list[Outcome]:
        complete = self.complete
        return [complete[index] for index in front(self.results, self.gap)]

    def recommended(self) -> Outcome | None:
        index = recommend(self.results, self.gap, self.max_gap)
        return None if index is None else self.complete[index]

    @property
    def results(self) -> list[Result]:
        return [outcome.result for outcome in self.distinct if outcome.result]

    def relative(self, folder: Path) -> str:
        return folder.relative_to(self.root).as_posix()

    def save(self, *, finished: bool) -> None:
        """Until it is finished, it keeps the jobs and the conclusions of an earlier run."""
        if self.folder is None:
            return
        jobs: list[SweepEntry] = [
            {
                "folder": self.relative(outcome.folder),
                "trial": outcome.trial,
                "status": "failed" if outcome.error else "complete",
                "error": outcome.error,
                "overrides": outcome.overrides,
            }
            for outcome in self.distinct
        ]
        verdict = None
        if finished:
            folders = [outcome.folder for outcome in self.complete]
            verdict = self.verdict = verdict_of(folders, self.results, self.gap, self.max_gap)
        else:
            with suppress(FileNotFoundError, Damaged):
                earlier = read_record(self.folder / "sweep.json", SweepRecord)
                both, verdict = earlier["jobs"] + jobs, earlier.get("verdict")
                jobs = list({(job["folder"], job["trial"]): job for job in both}.values())
        record = SweepRecord(
            format=FORMAT,
            name=self.name,
            kind=self.kind,
            command=self.command,
            gap=self.gap,
            max_gap=self.max_gap,
            jobs=jobs,
            verdict=verdict,
        )
        write_json(self.folder / "sweep.json", record)
        if self.kind == "search" and (finished or self.succeeded):
            self._recommend(self.folder / "recommendation.json", final=finished)

    def _recommend(self, path: Path, *, final: bool) -> None:
        with suppress(FileNotFoundError, Damaged):
            if not final and read_record(path, Recommendation).get("final", True):
                return
        best = self.recommended()
        recommendation = Recommendation(
            format=FORMAT,
            overrides=best.overrides if best else None,
            folder=self.relative(best.folder) if best else None,
            summary=best.result["summary"] if best and best.result else None,
            model=best.result["model"] if best and best.result else None,
            gap=self.gap,
            max_gap=self.max_gap,
            final=final,
            verdict=self.verdict,
        )
        write_json(path, recommendation)


def in_order(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """A search's trials, and then its other jobs, in an order that no timing changes."""
    return sorted(
        outcomes, key=lambda o: (o.trial is None, o.trial, len(o.config["seeds"]), o.folder)
    )


def numbered(trials: Sequence[int | None]) -> list[int]:
    """A trial keeps its number. Other jobs count on from the last."""
    others = count(max((trial + 1 for trial in trials if trial is not None), default=0))
    return [next(others) if trial is None else trial for trial in trials]
