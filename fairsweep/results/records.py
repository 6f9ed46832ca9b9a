"""The shapes of the JSON files in an `output_dir`. docs/formats.md says what each field means."""

from contextlib import suppress
from typing import Annotated, Any, Final, Literal, NotRequired

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from fairsweep.data.dataset import Protocol
from fairsweep.evaluation.groups import GroupRates
from fairsweep.evaluation.objectives import Gap
from fairsweep.evaluation.slices import Sliced, WorstSlice
from fairsweep.evaluation.summary import Figure, Measured, Summary
from fairsweep.evaluation.verdict import Verdict
from fairsweep.settings import PARTS, JobConfig

FORMAT: Final = 1


def _with_later_settings(config: Any) -> Any:
    """A setting that came after a result was stored has the value that it then stood for."""
    task = {"name": "binary", "_target_": "fairsweep.tasks.binary.Binary"}
    decision = {"_target_": "fairsweep.tasks.decision.Decision", "rate": None}
    with suppress(TypeError, KeyError):  # what is no config is left for its check to refuse
        trainer = {"capture": True, **config["trainer"]}
        return {"task": task, "decision": decision, **config, "trainer": trainer}
    return config


def _with_names(config: JobConfig) -> JobConfig:
    if not all(isinstance(config[part].get("name"), str) for part in PARTS):
        raise ValueError("a part has no name")
    return config


@with_config(ConfigDict(extra="allow"))  # also within: a user's classes have settings of their own
class Stored(TypedDict):
    format: Literal[1]


class Training(TypedDict):
    """The run.json of a trained model."""

    epoch: int
    epochs_run: int
    train_seconds: float


class Groups(TypedDict):
    val: dict[str, GroupRates]
    test: dict[str, GroupRates]


class MeasuredRun(Training, Measured):
    """The run.json of a seed."""

    collapsed: bool
    groups: Groups


class RunKey(TypedDict):
    seed: int
    split_seed: int | None


class RunResult(RunKey, MeasuredRun): ...


class DatasetFacts(TypedDict):
    name: str
    nodes: int
    edges: int
    fingerprint: str
    classes: NotRequired[list[str]]  # their names, under task=classes


class JobRecord(Stored):
    overrides: list[str]
    config: Annotated[JobConfig, BeforeValidator(_with_later_settings), AfterValidator(_with_names)]
    versions: dict[str, str]
    dataset: DatasetFacts
    protocol: Annotated[Protocol, Field(default="transductive")]
    selected_on_test: NotRequired[bool]


class Importance(TypedDict):
    name: str  # a column of the table, or `neighbours`
    effect: float  # the mean size of its effects on scores
    share: float  # of all columns' effects, in percent


class ModelRecord(TypedDict):
    """The one model that a job hands over, and its own figures."""

    folder: str  # within the output_dir
    seeds: list[int]
    rate: float | None
    collapsed: bool
    val: dict[str, Figure]
    test: dict[str, Figure]
    # The validation figures without tiny groups, by which it is chosen. Empty if there is none.
    judged: Annotated[dict[str, Figure], Field(default_factory=dict)]
    groups: Groups
    slices: Annotated[dict[str, Sliced], Field(default_factory=dict)]  # by column, on test nodes
    worst_slice: Annotated[WorstSlice | None, Field(default=None)]
    columns: Annotated[list[Importance], Field(default_factory=list)]  # the largest effects first


class Runs(JobRecord):
    runs: Annotated[list[RunResult], Field(min_length=1)]
    summary: Summary


class StoredResult(Runs):
    """result.json, which had no `model` while a job handed over its first seed's."""

    model: NotRequired[ModelRecord]


class Result(Runs):
    model: ModelRecord


class FailureRecord(JobRecord):
    """failure.json"""

    error: str
    details: NotRequired[str]


class SweepEntry(TypedDict):
    folder: str | None
    trial: int | None
    status: Literal["complete", "failed"]
    error: str | None
    overrides: list[str]


class Limit(TypedDict):
    gap: Gap
    max_gap: float | None


class SweepRecord(Stored, Limit):
    """sweep.json"""

    name: str
    kind: Literal["job", "grid", "search"]
    command: list[str]
    jobs: list[SweepEntry]
    verdict: NotRequired[Verdict | None]


class Recommendation(Stored, Limit):
    """recommendation.json"""

    overrides: list[str] | None
    folder: str | None
    summary: Summary | None
    model: NotRequired[ModelRecord | None]
    final: NotRequired[bool]  # False while the search runs
    verdict: NotRequired[Verdict | None]


class AuditTable(TypedDict):
    title: str
    note: str
    columns: list[str]
    rows: list[list[Any]]


class AuditBasis(TypedDict):
    tau: float
    data: str


class Audit(Stored):
    """An audit without `copies` is from before small cells were withheld."""

    sections: list[AuditTable]
    copies: NotRequired[dict[str, float]]
    basis: NotRequired[AuditBasis]
