"""What the thesis calls the metrics, the settings and the methods."""

from fairsweep.evaluation.metrics import METRICS
from fairsweep.evaluation.objectives import GAPS
from fairsweep.results.records import Result
from fairsweep.results.settings import flat_settings
from fairsweep.settings import JobConfig
from fairsweep.tables.sheet import BLANK

Setting = str | float | bool | None

HEADINGS = {
    **{name: metric.label for name, metric in METRICS.items()},
    **{name: gap.label for name, gap in GAPS.items()},
    "study_consistency": "The study's consistency",
    "fairness.beta": "β",
    "dataset.missing_rate": "Missing rate",
    "augmenter.name": "Method",
    "augmenter.edge_drop_rate": "Dr",
    "augmenter.attribute_rate": "Attribute rate",
    "augmenter.delta": "δ",
    "dataset.use_sensitive": "Sensitive column",
}
METHODS = {
    "random": "NIFTY",
    "biased_edges": "Biased edges",
    "biased_attributes": "Biased attributes",
    "biased": "Both",
}


def heading(key: str) -> str:
    return HEADINGS.get(key, key)


def setting(config: JobConfig, key: str) -> Setting:
    """None where the job has no such setting."""
    return flat_settings(config).get(key.removesuffix(".name"))


def shown(value: Setting) -> str:
    if isinstance(value, bool):
        return "used" if value else "left out"
    if isinstance(value, str):
        return METHODS.get(value, value)
    return BLANK if value is None else f"{value:g}"


def method(config: JobConfig) -> str:
    """Biased edge dropout with δ = 0 is plain NIFTY."""
    name = setting(config, "augmenter.name")
    is_off = name == "biased_edges" and not setting(config, "augmenter.delta")
    return shown("random" if is_off else name)


def collapsed(result: Result) -> str:
    return f"{sum(run['collapsed'] for run in result['runs'])} of {len(result['runs'])}"
