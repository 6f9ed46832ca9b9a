"""The layout of `output_dir`, and the locks that let several sweeps share it."""

import os
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from fairsweep.files import digest, remove, remove_abandoned, scratch_in, write_text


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

    def in_use(self) -> bool:
        """Whether any process holds one of its locks, as every running command does."""
        try:
            for path in self.running.glob("*.lock"):
                self.lock(path.stem).acquire(blocking=False).lock.release()
        except Timeout:
            return True
        return False

    def identity(self) -> str:
        """Tells this folder from its copies, and from one with the same path on another machine."""
        path = self.root / ".id"
        with self.lock("id"):
            if not path.exists():
                write_text(path, uuid.uuid4().hex)
        return digest(path.read_bytes(), self.root)

    def tidy(self) -> None:
        """Delete what killed processes left half written. Other sweeps may be running."""
        for folder in (self.seeds, self.cache / "trained"):  # written for days, but under a lock
            for path, key in scratch_in(folder).items():
                with suppress(OSError), self.lock(key).acquire(blocking=False):
                    remove(path)
                    (self.running / f"{key}.progress").unlink(missing_ok=True)
        remove_abandoned(self.root)
        for area in ("jobs", "sweeps", "audits", "cache", "inputs", "tables"):
            for place, inner, files in os.walk(self.root / area):
                if any(name.startswith(".") for name in inner + files):
                    remove_abandoned(Path(place))
                inner[:] = set(inner) - {"model", "models", "trained"}
