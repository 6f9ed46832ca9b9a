"""Settings that a job has, but that its other settings leave without effect."""

from fairsweep.files import Json

RULE_SETTINGS = {
    "tradeoff": ("utility", "gap_weight"),
    "gap_limit": ("max_gap",),
    "fairest": ("min_accuracy", "min_auc"),
}


def idle_settings(config: Json) -> dict[str, str]:
    """The settings that do nothing in this job, and what each of them needs."""
    idle = {
        f"trainer.{key}": f"trainer.selection={rule}"
        for rule, keys in RULE_SETTINGS.items()
        for key in keys
        if config["trainer"]["selection"] != rule
    }
    if config["dataset"].get("missing_rate") == 0:
        idle["dataset.missing_seed"] = "dataset.missing_rate"
    if config.get("splits") and "split_seed" in config["dataset"]:
        idle["dataset.split_seed"] = "splits=null, as splits replaces it"
    return idle
