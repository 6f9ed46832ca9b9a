"""Which store a command's runs go to, and what the outbox holds for it."""

import re
import time
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, RootModel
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
    started: Annotated[int | None, Field(default=None)]  # in milliseconds, as MLflow counts
    ended: Annotated[int | None, Field(default=None)]


class Standing(TypedDict):
    """What only the end of a sweep can say of one of its jobs."""

    name: str
    tags: dict[str, str]
    model: bool  # whether its model is to be logged


class Consent(TypedDict):
    send_people: Annotated[bool, Field(default=False)]
    send_model: Annotated[bool, Field(default=False)]


class SweepMessage(_Message, Consent):
    kind: Literal["sweep"]
    standings: Annotated[dict[str, Standing], Field(default_factory=dict)]  # by the jobs' keys


class JobMessage(_Message, Consent):
    kind: Literal["job"]
    objectives: dict[str, float]  # metrics that depend on the sweep's gap
    chosen: Annotated[list[str], Field(default_factory=list)]  # the settings that are parameters
    sweep: SweepMessage | None


Message = SweepMessage | JobMessage
PostedMessage = RootModel[Message]


def now() -> int:
    return int(1000 * time.time())
