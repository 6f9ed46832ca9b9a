"""What the thesis calls the metrics, the settings and the methods."""

from functools import reduce

from fairsweep.evaluation.names import METRIC_NAMES
from fairsweep.files import Json
from fairsweep.tables.sheet import BLANK

Setting = str | float | bool | None

HEADINGS = {
    **METRIC_NAMES,
    "sp_eo": "ΔSP + ΔEO",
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


def setting(result: Json, key: str) -> Setting:
    """The value of a dotted key in a job's config, or None where the job has no such setting."""
    *sections, name = key.split(".")
    return reduce(lambda node, part: node.get(part, {}), sections, result["config"]).get(name)


def shown(value: Setting) -> str:
    if isinstance(value, bool):
        return "used" if value else "left out"
    if isinstance(value, str):
        return METHODS.get(value, value)
    return BLANK if value is None else f"{value:g}"


def method(result: Json) -> str:
    """Biased edge dropout with δ = 0 is plain NIFTY."""
    name = setting(result, "augmenter.name")
    is_off = name == "biased_edges" and not setting(result, "augmenter.delta")
    return shown("random" if is_off else name)


def collapsed(result: Json) -> str:
    return f"{sum(run['collapsed'] for run in result['runs'])} of {len(result['runs'])}"
