"""The settings that shape a job, and what to call them."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fairsweep.config.idle import idle_settings
from fairsweep.files import Json

METHOD_PARTS = ("fairness", "backbone", "postprocess")  # the choices that a method's name tells
SHORT_NAMES = {
    "augmenter.delta": "δ",
    "augmenter.beta": "β",
    "augmenter.tau": "τ",
    "augmenter.edge_drop_rate": "drop rate",
    "augmenter.attribute_rate": "attribute rate",
}
NEEDS_GROUP = "Thresholds need each node's group at prediction time, and some uses forbid them."


def effective(config: Json, overrides: Sequence[str]) -> Json:
    settings = _flatten(config)
    idle = _idle(settings, {line.lstrip("+").partition("=")[0] for line in overrides})
    idle.update(idle_settings(config) if "trainer" in config else ())
    return {key: value for key, value in settings.items() if key not in idle}


def needs_group(result: Json) -> bool:
    return bool(result["config"].get("postprocess", {}).get("name") == "thresholds")


def method_name(settings: Json) -> str:
    """As the terminal has it: `penalty+sign+thresholds`, or `none+gcn`."""
    fairness, *others = (settings.get(part, "none") for part in METHOD_PARTS)
    return "+".join([fairness, *(name for name in others if name != "none")])


def short_names(keys: Sequence[str]) -> dict[str, str]:
    """Without their section, unless two would then be alike."""
    short = {key: SHORT_NAMES.get(key, key.partition(".")[2] or key) for key in keys}
    uses = Counter(short.values())
    return {key: name if uses[name] == 1 else key for key, name in short.items()}


def describe(settings: Json, keys: Sequence[str]) -> list[str]:
    """The value of each of these settings, as "δ 0.31"."""
    names = short_names([key for key in keys if key in settings])
    return [f"{name} {shown(settings[key])}" for key, name in names.items()]


def shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _idle(settings: Json, typed: set[str]) -> set[str]:
    """Settings that a config lists although the job ignores them, or has no such feature.

    δ 0 or τ null that a user chose is one end of that setting's range, and stays.
    """
    augmenter, idle = settings.get("augmenter"), {"dataset.verify"}
    if augmenter in ("random", "biased_attributes") and settings.get("augmenter.delta") == 0:
        idle |= {"augmenter.delta"} - typed
    if settings.get("augmenter.edge_drop_rate") == 0:
        idle.add("augmenter.delta")
    if settings.get("augmenter.tau", 0) is None:
        idle.add("augmenter.beta")
        if augmenter in ("random", "biased_edges"):
            idle |= {"augmenter.tau"} - typed
    if settings.get("backbone") == "sign" and settings.get("backbone.depth") == 0:
        idle.add("backbone.width")
    if settings.get("splits"):
        idle.add("dataset.split_seed")
    return idle


def _flatten(config: Json, prefix: str = "") -> Json:
    flat = {}
    for key, value in config.items():
        if isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{key}."))
        elif key == "name" and prefix:
            flat[prefix.removesuffix(".")] = value
        elif not key.startswith("_"):
            flat[prefix + key] = value
    return flat
