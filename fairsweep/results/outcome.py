"""How a job ended."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairsweep.settings import JobConfig

if TYPE_CHECKING:
    from fairsweep.results.records import Result

MODEL, MODEL_PREDICTIONS = "model", "model-predictions.parquet"  # in a job's folder


class Outcome(NamedTuple):
    folder: Path
    overrides: list[str]
    config: JobConfig
    result: "Result | None"
    error: str | None = None
    trial: int | None = None

    def model(self, seed: int | None = None) -> Path:
        """The folder of the job's model, or that of one seed on the first split."""
        if seed is None:
            return self.folder / MODEL
        splits = self.config["splits"]
        return self.folder / "models" / model_name(self.config, seed, splits[0] if splits else None)


def model_name(config: JobConfig, seed: int, split_seed: int | None) -> str:
    return f"seed-{seed}" + (f"-split-{split_seed}" if config["splits"] else "")
