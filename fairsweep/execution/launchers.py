"""What the scheduler asks of the place where seeds train. `hydra/launcher` chooses one."""

from abc import ABC, abstractmethod
from pathlib import Path

from fairsweep.pipeline.seed import Failure, Run
from fairsweep.settings import RunSettings

Ended = list[tuple[Run, Failure | None]]

WAIT_SECONDS = 0.25
KILLED = Failure(
    "its worker was killed; if memory ran out, lower hydra.launcher.n_jobs", killed=True
)


class Launcher(ABC):
    capacity: int  # seeds at once

    @abstractmethod
    def device(self, settings: RunSettings, dataset: Path, nodes: int) -> str:
        """Where the seeds of a job with these settings and this cached dataset will train."""

    def make_room(self, runs: list[Run]) -> None:  # noqa: B027 - a cluster sees to it
        """Set the capacity to what the machine can hold of seeds like these."""

    @abstractmethod
    def start(self, runs: list[Run], rerun: bool) -> None: ...

    @abstractmethod
    def collect(self, seconds: float = WAIT_SECONDS) -> Ended:
        """Wait at most so long, and return the seeds that have ended."""

    @abstractmethod
    def close(self) -> None:
        """Stop whatever still runs."""
