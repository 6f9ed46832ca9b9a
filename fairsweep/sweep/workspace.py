"""The layout of `output_dir`, and the locks that let several sweeps share it."""

from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

FORMAT = 1


@dataclass(frozen=True)
class Workspace:
    root: Path  # absolute

    @property
    def jobs(self) -> Path:
        return self.root / "jobs"

    @property
    def sweeps(self) -> Path:
        return self.root / "sweeps"

    @property
    def seeds(self) -> Path:
        return self.root / "seeds"

    @property
    def audits(self) -> Path:
        return self.root / "audits"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def running(self) -> Path:
        """Locks and progress marks, which mean nothing once their process has ended."""
        return self.root / ".running"

    def lock(self, name: str) -> BaseFileLock:
        """The system releases it when its process dies, however that happens."""
        return FileLock(self.running / f"{name}.lock")
