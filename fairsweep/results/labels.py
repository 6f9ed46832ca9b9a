"""Tell the jobs of a sweep apart in few words."""

from collections.abc import Iterable, Sequence
from typing import Protocol, Self

from fairsweep.results.outcome import Outcome
from fairsweep.results.settings import (
    METHOD_PARTS,
    Settings,
    flat_settings,
    method_name,
    short_names,
    shown,
)
from fairsweep.settings import PARTS, JobConfig, key_of

MODEL = ("fairness", *(part for part in PARTS if part not in ("dataset", "fairness")))


class Configured(Protocol):
    @property
    def config(self) -> JobConfig: ...

    @property
    def overrides(self) -> list[str]: ...


class Labels:
    """A column per key. A mix of methods would need too many, most of them half empty.

    So it gets one for the model's parts, and one for the settings that only some jobs have.
    """

    def __init__(self, keys: list[str], *, mixed: bool = False, rare: Sequence[str] = ()) -> None:
        self._names = short_names(keys)
        self._parts = [part for part in MODEL if mixed and part in keys]
        self._rare = list(rare)
        self._common = [key for key in keys if key not in (*self._parts, *rare)]
        self.headings = [
            *["method"] * bool(self._parts),
            *(self._names[key] for key in self._common),
            *["settings"] * bool(rare),
        ]

    @classmethod
    def of(cls, jobs: Sequence[Configured]) -> Self:
        """The parts that vary, and the overridden settings that vary among jobs that have them."""
        overridden = {key_of(line): None for job in jobs for line in job.overrides}
        settings = [flat_settings(job.config) for job in jobs]
        for part in PARTS:  # an option that builds on another may have kept its name
            options = {line for job in jobs for line in job.overrides if key_of(line) == part}
            if len(options) > len({each.get(part) for each in settings}):
                overridden |= {k: None for s in settings for k in s if k.startswith(f"{part}.")}
        keys = [k for k in overridden if len({repr(s[k]) for s in settings if k in s}) > 1]
        if "fairness" not in keys:
            return cls(keys or ["dataset", "fairness"])
        rare = [key for key in keys if not all(key in each for each in settings)]
        return cls(keys, mixed=len(set(keys) & set(MODEL)) > 1, rare=rare if rare[1:] else [])

    def cells(self, outcome: Outcome) -> list[str]:
        settings = flat_settings(outcome.config)
        return [
            *[method_name(settings, self._parts)] * bool(self._parts),
            *(shown(settings[key]) if key in settings else "" for key in self._common),
            *[self._pairs(self._rare, settings)] * bool(self._rare),
        ]

    def line(self, outcome: Outcome) -> str:
        text = self._text(outcome)
        return text if outcome.trial is None else f"job {outcome.trial}: {text}"

    def _text(self, outcome: Outcome) -> str:
        settings = flat_settings(outcome.config)
        words = (
            method_name(settings, self._parts),
            self._pairs(self._common + self._rare, settings),
        )
        return " ".join(filter(None, words))

    def name(self, outcome: Outcome) -> str:
        """For MLflow, which lists a trial's settings beside it."""
        return self.line(outcome) if outcome.trial is None else ""

    def _pairs(self, keys: list[str], settings: Settings) -> str:
        return " ".join(f"{self._names[k]}={shown(settings[k])}" for k in keys if k in settings)


class MethodLabels(Labels):
    """For a search in which each method has a space of its own."""

    def __init__(self, fixed: Iterable[str]) -> None:
        super().__init__(list(METHOD_PARTS), mixed=True)
        self.headings.append("settings")
        self._fixed = set(fixed)

    def name(self, outcome: Outcome) -> str:
        return self._text(outcome)

    def cells(self, outcome: Outcome) -> list[str]:
        return [*super().cells(outcome), self._moved(outcome)]

    def line(self, outcome: Outcome) -> str:
        return f"{super().line(outcome)} {self._moved(outcome)}".strip()

    def _moved(self, outcome: Outcome) -> str:
        """The settings that the search has moved from their defaults."""
        keys = map(key_of, outcome.overrides)
        parts = tuple(f"{part}." for part in MODEL)
        own = [key for key in keys if key.startswith(parts) and key not in self._fixed]
        return Labels(own)._pairs(own, flat_settings(outcome.config))
