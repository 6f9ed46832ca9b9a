"""The shapes of checked settings. A class's constructor says which its own section holds."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # which pydantic needs before Python 3.12

Section = dict[str, Any]  # a `_target_`, and the settings of that class
Part = Literal["dataset", "fairness", "augmenter", "backbone", "postprocess", "task"]
Selection = Literal["val_loss", "tradeoff", "gap_limit", "fairest", "last"]

PARTS: tuple[Part, ...] = ("dataset", "fairness", "augmenter", "backbone", "postprocess", "task")


class TrainerSettings(TypedDict):
    _target_: str
    epochs: int
    patience: int | None
    selection: Selection
    utility: list[str]
    gap_weight: float
    max_gap: float
    min_accuracy: float
    min_auc: float
    threads: int
    device: str
    capture: bool


class DecisionSettings(TypedDict):
    _target_: str
    rate: float | Literal["auto"] | None


class RunSettings(TypedDict):
    """With the data and the seed, all that decides one run."""

    task: Section
    augmenter: Section
    backbone: Section
    fairness: Section
    trainer: TrainerSettings
    decision: DecisionSettings
    postprocess: Section


class JobConfig(RunSettings):
    """A job's settings as they take effect. Here each part's section also has its `name`."""

    dataset: Section
    seeds: list[int]
    splits: list[int] | None


class SearchSettings(TypedDict):
    name: str
    gap: str
    max_gap: float | None
    minutes: float | None
    choices: NotRequired[dict[str, list[str]]]
    first: NotRequired[list[str]]
    plain: NotRequired[list[str]]
    trial_seeds: NotRequired[int | None]
    without_edges: NotRequired[dict[str, list[Any]]]
    individual: NotRequired[dict[str, Any]]  # what replaces these under that gap


class TrackingSettings(TypedDict):
    uri: str | None
    experiment: str
    send_model: bool
    send_people: bool


def flatten(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting under the key that users type, such as `fairness.lr`."""
    for key, value in section.items():
        if isinstance(value, dict) and value and prefix.count(".") < 1:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def package_of(target: str) -> str:
    return re.split("[.:]", target)[0]
