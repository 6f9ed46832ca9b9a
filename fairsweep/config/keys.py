"""The keys that a config may hold. Any other is refused by name, since it would do nothing."""

from collections.abc import Iterator, Mapping
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf

from fairsweep.errors import UserError
from fairsweep.files import Json
from fairsweep.settings import (
    PARTS,
    DecisionSettings,
    SearchSettings,
    TrackingSettings,
    TrainerSettings,
)

GROUPS = (*PARTS, "search", "experiment")
JOB_KEYS = (*PARTS, "trainer", "decision", "seeds", "splits")  # all that can change a result
SWEEP_KEYS = ("rerun", "data_dir", "download_from", "output_dir", "permissions", "tracking")
SECTIONS: Json = {
    "decision": DecisionSettings,
    "search": SearchSettings,
    "tracking": TrackingSettings,
    "trainer": TrainerSettings,
}

BASIC = "hydra._internal.core_plugins.basic_sweeper.BasicSweeper"
OPTUNA = "hydra_plugins.hydra_optuna_sweeper.optuna_sweeper.OptunaSweeper"
SUBMITIT = "hydra_plugins.hydra_submitit_launcher.submitit_launcher"
PLUGINS: dict[str, dict[str, tuple[str, ...] | None]] = {  # the keys that count; None is all
    "launcher": {
        "hydra._internal.core_plugins.basic_launcher.BasicLauncher": (),
        "hydra_plugins.hydra_joblib_launcher.joblib_launcher.JoblibLauncher": ("n_jobs",),
        f"{SUBMITIT}.SlurmLauncher": None,
        f"{SUBMITIT}.LocalLauncher": None,
    },
    "sweeper": {BASIC: ("params",), OPTUNA: None},
}
CHOICES = {
    "launcher": "joblib, basic, slurm, submitit_slurm or submitit_local",
    "sweeper": "basic or optuna",
}
HONOURED = (
    *("mode", "searchpath", "callbacks", "verbose", "help", "hydra_help", "output_subdir"),
    *("run.dir", "sweep.dir", "sweep.subdir", "job.name", "job.config"),
)
FILLED_IN = ("runtime", "overrides", "job.config_name")  # by Hydra
LOGGING = ("hydra/job_logging", "hydra/hydra_logging")
SILENT = ("disabled", "none")  # of their options
REASONS = {
    "job.chdir": "jobs share their workers, which stay in the working folder",
    "job.env_": "workers get the command's environment, so set the variable there",
    "job_logging": "use hydra.verbose, or hydra/job_logging=disabled",
    "hydra_logging": "Hydra itself logs nothing here",
    "launcher": "on this machine only hydra.launcher.n_jobs applies",
}


def require_known(config: DictConfig) -> None:
    """Catch the slips in users' own YAML files. Components check their own sections."""
    keys = {str(key) for key in config} - {"hydra"}
    unknown = keys - {*GROUPS, *JOB_KEYS, *SWEEP_KEYS}
    for group in keys & {*GROUPS, *SECTIONS}:
        if not isinstance(config[group], DictConfig):
            raise UserError(f"{group}: its YAML file must hold lines of the form key: value")
        if group in ("search", "tracking"):
            known = SECTIONS[group].__annotations__
            unknown |= {f"{group}.{key}" for key in config[group] if key not in known}
    for key in sorted(unknown):
        raise UserError(f"{key}: a config file sets this, but there is no such setting")
    if "search" in keys and config.hydra.sweeper._target_ != OPTUNA:
        raise UserError(
            "search: a search needs hydra/sweeper=optuna, so its file lists shared/optuna among "
            "its defaults"
        )
    for key, kind, form in (("choices", DictConfig, "a mapping"), ("first", ListConfig, "a list")):
        if "search" in keys and key in config.search and not isinstance(config.search[key], kind):
            raise UserError(f"search.{key}: should be {form}")
    if (
        "experiment" in keys
        and set(config.experiment) - {"name"}
        and "grids" not in config.experiment
    ):
        raise UserError(
            "experiment: its file needs grids, and # @package _global_ as its first line"
        )


def require_complete(config: Mapping[str, Any]) -> None:
    lacking = [key for key in (*JOB_KEYS, *SWEEP_KEYS) if key not in config]
    for name in SECTIONS.keys() & config.keys():
        lacking += [f"{name}.{key}" for key in SECTIONS[name].__required_keys__ - {*config[name]}]
    if lacking:
        raise UserError(f"{', '.join(sorted(lacking))} must be set")


def require_honoured(hydra: DictConfig, stock: DictConfig) -> None:
    """Refuse whatever differs from Hydra's own defaults, and has no effect here."""
    ours, theirs = _leaves(hydra), _leaves(stock)
    free = [*HONOURED, *FILLED_IN]
    for kind, plugins in PLUGINS.items():
        if (target := hydra[kind].get("_target_")) not in plugins:
            chosen = hydra.runtime.choices[f"hydra/{kind}"]
            raise UserError(f"hydra/{kind}={chosen} is not supported; choose {CHOICES[kind]}")
        schema = OmegaConf.structured(OmegaConf.get_type(hydra[kind]))
        theirs = {key: theirs[key] for key in theirs if not _is_below(key, kind)}
        theirs |= _leaves(schema, f"{kind}.")
        counting = schema if (listed := plugins[target]) is None else listed
        free += [f"{kind}.{key}" for key in ("_target_", "defaults", *counting)]
    for key in sorted(ours.keys() | theirs.keys(), key=lambda key: (key not in ours, key)):
        if ours.get(key, ...) != theirs.get(key, ...) and not _is_below(key, *free):
            reasons = (f": {text}" for start, text in REASONS.items() if key.startswith(start))
            raise UserError(f"hydra.{key} is not supported{next(reasons, '')}")
    if (directions := ours.get("sweeper.direction")) not in (None, ["maximize", "minimize"]):
        raise UserError(
            f"hydra.sweeper.direction={directions}: a search maximises AUC and minimises a gap, "
            "which search.gap chooses"
        )


def require_same(hydra: DictConfig, of_job: DictConfig) -> None:
    """A sweep reads Hydra's section once, before it chooses among the options that it sweeps."""
    ours, theirs = _leaves(hydra), _leaves(of_job)
    for key in sorted(ours.keys() | theirs.keys()):
        if ours.get(key) != theirs.get(key) and _is_below(key, *HONOURED, *PLUGINS):
            raise UserError(
                f"hydra.{key} is set by an option that is swept over, but a sweep has only one. "
                "Set it on the command line, or in an experiment"
            )


def require_settable(key: str) -> None:
    """Of a key on the command line, whose value Hydra would overwrite."""
    if _is_below(key.removeprefix("hydra."), *FILLED_IN):
        raise UserError(f"{key} is filled in by Hydra, and cannot be set")


def _is_below(key: str, *sections: str) -> bool:
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


def _leaves(config: DictConfig, prefix: str = "") -> dict[str, Any]:
    def walk(section: Any, prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in section.items():
            if isinstance(value, dict):
                yield from walk(value, f"{prefix}{key}.")
            else:
                yield f"{prefix}{key}", value

    return dict(walk(OmegaConf.to_container(config, enum_to_str=True), prefix))
