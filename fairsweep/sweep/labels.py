"""Tell the jobs of a sweep apart in few words."""

from typing import Any, Self

from fairsweep.files import Json
from fairsweep.sweep.arguments import spell
from fairsweep.sweep.compose import PARTS, flatten
from fairsweep.sweep.job import Job, Outcome

SYMBOLS = {
    "delta": "δ",
    "beta": "β",
    "tau": "τ",
    "edge_drop_rate": "drop",
    "attribute_rate": "attr",
}


class Labels:
    def __init__(self, keys: list[str]) -> None:
        self.keys = keys
        short = [key.rpartition(".")[2] for key in keys]
        self.headings = [
            SYMBOLS.get(name, name) if short.count(name) == 1 else key
            for key, name in zip(keys, short, strict=True)
        ]

    @classmethod
    def of(cls, jobs: list[Job]) -> Self:
        """The parts that vary, and the overridden settings that vary among jobs that have them."""
        overridden = {line.partition("=")[0]: None for job in jobs for line in job.overrides}
        settings = [_settings(job.config) for job in jobs]
        keys = [k for k in overridden if len({repr(s[k]) for s in settings if k in s}) > 1]
        return cls(keys or ["dataset", "fairness"])

    def cells(self, outcome: Outcome) -> list[str]:
        settings = _settings(outcome.config)
        return [_brief(settings[key]) if key in settings else "" for key in self.keys]

    def line(self, outcome: Outcome) -> str:
        cells = zip(self.headings, self.cells(outcome), strict=True)
        text = " ".join(f"{heading}={cell}" for heading, cell in cells if cell)
        return text if outcome.trial is None else f"trial {outcome.trial}: {text}"


def _settings(config: Json) -> Json:
    return dict(flatten(config)) | {part: config[part]["name"] for part in PARTS}


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    return value if isinstance(value, str) else spell(value)
