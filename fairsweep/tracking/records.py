"""Which store a command's runs go to, and what the outbox holds for it."""

import re
from typing import Literal, NamedTuple

from pydantic import RootModel
from typing_extensions import TypedDict

from fairsweep.results.workspace import Workspace

Status = Literal["RUNNING", "FINISHED", "FAILED", "KILLED"]


class Tracking(NamedTuple):
    workspace: Workspace
    uri: str | None
    experiment: str

    @property
    def relative(self) -> bool:
        """Whether the address names a file from where the command was typed."""
        return bool(re.match(r"sqlite[+\w]*:///(?!/)", self.uri or ""))


class _Message(TypedDict):
    key: str
    name: str
    status: Status
    folder: str  # relative to `output_dir`
    tags: dict[str, str]


class SweepMessage(_Message):
    kind: Literal["sweep"]


class JobMessage(_Message):
    kind: Literal["job"]
    objectives: dict[str, float]
    send_people: bool
    sweep: SweepMessage | None


Message = SweepMessage | JobMessage
PostedMessage = RootModel[Message]
