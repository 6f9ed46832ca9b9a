"""What a job, a grid or a search came to, and the files that say so."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fairsweep.errors import Damaged
from fairsweep.evaluation.objectives import DEFAULT_GAP, Gap
from fairsweep.files import write_json
from fairsweep.results.outcome import Outcome
from fairsweep.results.reading import read_record
from fairsweep.results.recommendation import front, recommend
from fairsweep.results.records import FORMAT, Recommendation, Result, SweepEntry, SweepRecord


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
        return bool(self.complete) if self.kind == "search" else not self.failed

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
        """Until it is finished, it neither drops what an earlier run listed nor recommends."""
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
        if not finished:
            with suppress(FileNotFoundError, Damaged):
                both = read_record(self.folder / "sweep.json", SweepRecord)["jobs"] + jobs
                jobs = list({(job["folder"], job["trial"]): job for job in both}.values())
        record = SweepRecord(
            format=FORMAT,
            name=self.name,
            kind=self.kind,
            command=self.command,
            gap=self.gap,
            max_gap=self.max_gap,
            jobs=jobs,
        )
        write_json(self.folder / "sweep.json", record)
        if finished and self.kind == "search":
            best = self.recommended()
            recommendation = Recommendation(
                format=FORMAT,
                overrides=best.overrides if best else None,
                folder=self.relative(best.folder) if best else None,
                summary=best.result["summary"] if best and best.result else None,
                model=best.result["model"] if best and best.result else None,
                gap=self.gap,
                max_gap=self.max_gap,
            )
            write_json(self.folder / "recommendation.json", recommendation)
