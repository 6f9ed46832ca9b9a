"""How a job ended."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairsweep.settings import JobConfig

if TYPE_CHECKING:
    from fairsweep.results.records import Result


class Outcome(NamedTuple):
    folder: Path
    overrides: list[str]
    config: JobConfig
    result: "Result | None"
    error: str | None = None
    trial: int | None = None

    def model(self, seed: int | None = None) -> Path:
        """The folder of one seed's model, by default the first's, on the first split."""
        seeds, splits = self.config["seeds"], self.config["splits"]
        seed = seeds[0] if seed is None else seed
        name = model_name(self.config, seed, splits[0] if splits else None)
        return self.folder / "models" / name


def model_name(config: JobConfig, seed: int, split_seed: int | None) -> str:
    return f"seed-{seed}" + (f"-split-{split_seed}" if config["splits"] else "")
