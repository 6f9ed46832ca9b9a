"""Mirror result files to MLflow from another process, through a folder of unsent records.

Training never waits for the store, and what could not be sent is sent by the next run.
"""

import io
import os
import sys
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from fairsweep.components import check_value
from fairsweep.files import Json, digest, read_json, write_json
from fairsweep.sweep.passwords import redact
from fairsweep.sweep.processes import Child, KilledError, end
from fairsweep.sweep.workspace import Workspace

RETRY_SECONDS = 20
WILL = "will.json"  # sent only by a later run, and so only if this one dies
PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_LOGGING_LEVEL": "CRITICAL"}
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}


class Tracking(NamedTuple):
    workspace: Workspace
    uri: str | None
    experiment: str


class Outbox:
    def __init__(self, workspace: Workspace, config: Json) -> None:
        self.tracking = Tracking(
            workspace,
            check_value("tracking.uri", config["uri"], str | None) or None,
            str(check_value("tracking.experiment", config["experiment"], str | int)),
        )
        store = digest(redact(self.tracking.uri or ""), self.tracking.experiment)
        self.folder = workspace.root / "unsent" / f"{store}-{uuid.uuid4().hex}"
        self._lock = workspace.lock(self.folder.name)
        self._lock.acquire()
        impatient = {name: os.environ.get(name, value) for name, value in IMPATIENT.items()}
        self._process = Child(["fairsweep.sweep.tracking"], **PRIVATE, **impatient)
        self._posted = 0
        self._error: str | None = None
        self._send()

    def post(self, record: Json) -> None:
        self._posted += 1
        write_json(self.folder / f"{self._posted:08}.json", record)
        if self._rests(0) and (not self._error or time.monotonic() > self._retry):
            self._send()

    def leave_will(self, record: Json) -> None:
        write_json(self.folder / WILL, record)

    def close(self, last: Json | None, seconds: float | None = None) -> str | None:
        """Send what is left, for at most `seconds`. Returns why the store is behind, if it is."""
        try:
            if last:
                self.post(last)
            (self.folder / WILL).unlink(missing_ok=True)
            each = seconds and seconds / 2
            if self._rests(each):
                self._send()
            return self._error if self._rests(each) else "there was no time to send it all"
        finally:
            end([self._process])
            with suppress(OSError):
                self.folder.rmdir()
            self._lock.release()

    def _send(self) -> None:
        self._retry, self._sending = time.monotonic() + RETRY_SECONDS, True
        self._process.submit(_deliver, self.tracking, self.folder)

    def _rests(self, seconds: float | None) -> bool:
        """Whether the last delivery is over, after waiting for that at most so long."""
        if self._sending and self._process.ready(seconds):
            self._sending = False
            try:
                self._error = self._process.result()
            except KilledError:
                self._error = "its process was killed"
        return not self._sending


def _deliver(tracking: Tracking, own: Path) -> str | None:
    sys.stdout = sys.stderr = io.StringIO()  # MLflow prints addresses, with their passwords
    try:
        from fairsweep.sweep.tracking import connect

        store = connect(tracking)
        for folder in sorted(set(own.parent.glob(f"{own.name.partition('-')[0]}-*")) - {own}):
            with ExitStack() as held, suppress(Timeout, FileNotFoundError):
                held.enter_context(tracking.workspace.lock(folder.name).acquire(blocking=False))
                for path in sorted(folder.iterdir()):
                    if not path.name.startswith("."):
                        store.send(read_json(path))
                    path.unlink()
                folder.rmdir()
        while paths := sorted(own.glob("[0-9]*.json")):
            for path in paths:
                store.send(read_json(path))
                path.unlink()
    except Exception as error:
        return redact(str(error).partition("\n")[0])[:200] or type(error).__name__
    return None
