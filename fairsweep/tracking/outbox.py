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
from typing import TYPE_CHECKING

from filelock import Timeout

from fairsweep.components import check_value
from fairsweep.errors import Damaged, UserError
from fairsweep.execution.processes import Child, KilledError, end
from fairsweep.files import digest, scratch_in, write_json
from fairsweep.passwords import redact
from fairsweep.results.reading import read_record
from fairsweep.results.workspace import Workspace
from fairsweep.settings import TrackingSettings
from fairsweep.tracking.records import Message, PostedMessage, Tracking

if TYPE_CHECKING:
    from fairsweep.tracking.mirror import Store

RETRY_SECONDS = 20
SHOWN = 3  # records that could not be sent
UNREACHABLE = "Check tracking.uri and its server. The first run that reaches it sends the rest."
IF_KILLED = "if-killed.json"  # sent only by a later run, and so only if this one dies
PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_LOGGING_LEVEL": "CRITICAL"}
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "15"}


class Outbox:
    def __init__(self, workspace: Workspace, config: TrackingSettings) -> None:
        self.tracking = Tracking(
            workspace,
            check_value("tracking.uri", config["uri"], str | None) or None,
            str(check_value("tracking.experiment", config["experiment"], str | int)),
        )
        start = [Path.cwd()] if self.tracking.relative else []
        store = digest(redact(self.tracking.uri or ""), self.tracking.experiment, *start)
        self.folder = workspace.root / "unsent" / f"{store}-{uuid.uuid4().hex}"
        self._lock = workspace.lock(self.folder.name)
        self._lock.acquire()
        impatient = {name: os.environ.get(name, value) for name, value in IMPATIENT.items()}
        self._process = Child(["fairsweep.tracking.mirror"], **PRIVATE, **impatient)
        self._posted = 0
        self._error: str | None = None
        self._send()

    def post(self, record: Message) -> None:
        """Should this process die, the next one ends the record's sweep as of now."""
        sweep = record["sweep"] if record["kind"] == "job" else record
        if sweep and sweep["status"] == "RUNNING":
            write_json(self.folder / IF_KILLED, sweep | {"status": "KILLED"})
        self._posted += 1
        write_json(self.folder / f"{self._posted:08}.json", record)
        if self._rests(0) and (not self._error or time.monotonic() > self._retry):
            self._send()

    def close(self, last: Message | None, seconds: float | None = None) -> str | None:
        """Send what is left, for at most `seconds`. Returns what was not, and the remedy."""
        try:
            if last:
                self.post(last)
            (self.folder / IF_KILLED).unlink(missing_ok=True)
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
                self._error = "its process was killed. The next run sends what is missing."
        return not self._sending


_troubles: dict[Path, str] = {}  # in the sending process: the records that it has given up on


def _deliver(tracking: Tracking, own: Path) -> str | None:
    sys.stdout = sys.stderr = io.StringIO()  # MLflow prints addresses, with their passwords
    try:
        from fairsweep.tracking.mirror import connect

        store = connect(tracking)
        for folder in sorted(set(own.parent.glob(f"{own.name.partition('-')[0]}-*")) - {own}):
            with ExitStack() as held, suppress(Timeout):
                held.enter_context(tracking.workspace.lock(folder.name).acquire(blocking=False))
                for path in sorted(set(folder.glob("[!.]*.json")) - _troubles.keys()):
                    _send(store, path)
                for path in scratch_in(folder):
                    path.unlink()
                with suppress(OSError):
                    folder.rmdir()
        while paths := sorted(set(own.glob("[0-9]*.json")) - _troubles.keys()):
            for path in paths:
                _send(store, path)
    except UserError as error:
        return str(error)
    except Exception as error:
        return f"{_brief(error)}\n{UNREACHABLE}"
    lines = list(_troubles.values())
    more = [f"The same for {len(lines) - SHOWN} more records."] if lines[SHOWN:] else []
    return "\n".join(lines[:SHOWN] + more) or None


def _send(store: "Store", path: Path) -> None:
    """A record that fails while the store is in reach holds up no other."""
    try:
        record = read_record(path, PostedMessage).root
    except Damaged:
        _troubles[path] = f"{path} was damaged, and is dropped. Its command, run again, sends it."
        return path.unlink()
    try:
        store.send(record)
    except Exception as error:
        store.check()
        _troubles[path] = (
            f"{path} was not sent in full ({_brief(error)}). Each run tries it again: put that"
            " right, or delete the record."
        )
    else:
        path.unlink()


def _brief(error: Exception) -> str:
    return redact(str(error).partition("\n")[0])[:200] or type(error).__name__
