"""How to use a job's model, from what its folder holds."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fairsweep.errors import UserError
from fairsweep.files import Json, read_json
from fairsweep.reports.commands import Commands, command_line
from fairsweep.reports.jobs import FinishedJob
from fairsweep.settings import package_of


@dataclass(frozen=True)
class Step:
    text: str
    command: str | None = None


class Usage:
    def __init__(self, job: FinishedJob, commands: Commands) -> None:
        self.job, self.commands = job, commands
        self.folder = commands.root / job.result["model"]["folder"]
        self.described: Json = {}
        with suppress(OSError, UserError):
            self.described = read_json(self.folder / "model.json")
        self.encoding: Json = self.described.get("encoding") or {}

    def files(self) -> dict[str, str]:
        paths = {"Model": self.folder, "Card": self.folder / "card.md"}
        return {name: str(path) for name, path in paths.items() if path.exists()}

    def steps(self) -> list[Step]:
        again = self.commands.run(self.job.overrides)
        if not self.described:
            return [Step("The model is no longer in its folder. To train it again:", again)]
        if (graph := self.described.get("graph")) and not self._graph(graph).exists():
            return [Step("The people it links newcomers to were deleted. To restore them:", again)]
        if not self.encoding:
            return [
                Step("It was not trained on a table, so `fairsweep predict` cannot give it one.")
            ]
        text, tables = "To score the people in new.csv", ["--nodes", "new.csv"]
        if self.described.get("reads_edges", True) and not self.encoding.get("similarity"):
            text, tables = (
                f"{text}, with their links in links.csv",
                [*tables, "--edges", "links.csv"],
            )
        words = [str(self.folder), *tables, "--out", "scores.csv", *self._trust()]
        return [Step(f"{text}:", command_line("predict", *words))]

    def _graph(self, key: str) -> Path:
        return self.job.folder / "graph" / key

    def _trust(self) -> list[str]:
        """The packages of the user's own classes."""
        config = self.job.result["config"]
        targets = (config["backbone"].get("_target_"), self.described.get("predictor"))
        packages = {package_of(target) for target in targets if target} - {"fairsweep"}
        return [word for package in sorted(packages) for word in ("--trust", package)]
