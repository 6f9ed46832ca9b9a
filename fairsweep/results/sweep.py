"""What a job, a grid or a search came to, and the files that say so."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fairsweep.errors import Damaged
from fairsweep.evaluation.objectives import Gap
from fairsweep.evaluation.recommendation import front, recommend
from fairsweep.files import Json, read_json, write_json
from fairsweep.results.outcome import Outcome
from fairsweep.results.workspace import FORMAT


@dataclass
class Sweep:
    kind: Literal["job", "grid", "search"]
    name: str
    key: str
    root: Path
    command: list[str]  # without passwords
    gap: Gap = "sp_eo"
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
        return [complete[index] for index in front(self._results(), self.gap)]

    def recommended(self) -> Outcome | None:
        index = recommend(self._results(), self.gap, self.max_gap)
        return None if index is None else self.complete[index]

    def _results(self) -> list[Json]:
        return [outcome.result for outcome in self.distinct if outcome.result]

    def relative(self, folder: Path) -> str:
        return folder.relative_to(self.root).as_posix()

    def save(self, *, finished: bool) -> None:
        """Until it is finished, it neither drops what an earlier run listed nor recommends."""
        if self.folder is None:
            return
        limit = {"gap": self.gap, "max_gap": self.max_gap}
        jobs = [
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
                both = read_json(self.folder / "sweep.json")["jobs"] + jobs
                jobs = list({(job["folder"], job["trial"]): job for job in both}.values())
        described = {"name": self.name, "kind": self.kind, "command": self.command}
        write_json(
            self.folder / "sweep.json", {"format": FORMAT, **described, **limit, "jobs": jobs}
        )
        if finished and self.kind == "search":
            best = self.recommended()
            choice = {
                "overrides": best and best.overrides,
                "folder": best and self.relative(best.folder),
                "summary": best and best.result and best.result["summary"],
            }
            write_json(self.folder / "recommendation.json", {"format": FORMAT, **choice, **limit})
